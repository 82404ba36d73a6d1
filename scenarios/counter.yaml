title: A 3-bit counter with feedback
description: >
  An adder that adds "pulse" to its own output of the tick before. A place carries when its old
  bit and the carry from below are both on, and its new bit is their sum less twice that carry.
  Bit 0 is the lowest. The count holds while there is no pulse, and the eighth pulse, on tick 9,
  turns it back to 0 and fires carry.2.
ticks: 12
inputs:
  pulse: [1, 1, 1, 0, 0, 1, 1, 1, 1, 1, 1, 0]
neurons:
  carry: {model: step, size: 3, threshold: 2}
  bit: {model: step, size: 3, threshold: 1}
edges:
  - {from: bit, to: carry, connect: one_to_one}
  - {from: bit, to: bit, connect: one_to_one}
  - {from: pulse, to: [carry.0, bit.0], delay: 0}
  - {from: carry.0, to: [carry.1, bit.1], delay: 0}
  - {from: carry.1, to: [carry.2, bit.2], delay: 0}
  - {from: carry, to: bit, connect: one_to_one, weight: -2, delay: 0}
expect:
  bit.0:   [1, 0, 1, 1, 1, 0, 1, 0, 1, 0, 1, 1]
  bit.1:   [0, 1, 1, 1, 1, 0, 0, 1, 1, 0, 0, 0]
  bit.2:   [0, 0, 0, 0, 0, 1, 1, 1, 1, 0, 0, 0]
  carry.2: [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0]
