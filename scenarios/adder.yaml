title: A 4-bit adder from two threshold neurons a bit
description: >
  A place carries when at least two of its three bits are on: a, b and the carry from below. Its
  sum is what is left of them after the carry has taken 2. Bit 0 is the lowest, and sum.4 repeats
  the last carry. Every edge has delay 0, so each tick does one sum: 0 + 0, 1 + 1, 5 + 3, 9 + 6,
  15 + 1 and 15 + 15. `flownet logic adder` gives the whole truth table.
ticks: 6
inputs:
  a:
    size: 4
    values: [[0, 0, 0, 0], [1, 0, 0, 0], [1, 0, 1, 0], [1, 0, 0, 1], [1, 1, 1, 1], [1, 1, 1, 1]]
  b:
    size: 4
    values: [[0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0], [0, 1, 1, 0], [1, 0, 0, 0], [1, 1, 1, 1]]
neurons:
  carry: {model: step, size: 4, threshold: 2}
  sum: {model: step, size: 5, threshold: 1}
edges:
  - {from: a, to: carry, connect: one_to_one, delay: 0}
  - {from: b, to: carry, connect: one_to_one, delay: 0}
  - {from: carry.0..2, to: carry.1..3, connect: one_to_one, delay: 0}
  - {from: a, to: sum.0..3, connect: one_to_one, delay: 0}
  - {from: b, to: sum.0..3, connect: one_to_one, delay: 0}
  - {from: carry, to: sum.1..4, connect: one_to_one, delay: 0}
  - {from: carry, to: sum.0..3, connect: one_to_one, weight: -2, delay: 0}
expect:
  sum:
    - [0, 0, 0, 0, 0]  # 0
    - [0, 1, 0, 0, 0]  # 2
    - [0, 0, 0, 1, 0]  # 8
    - [1, 1, 1, 1, 0]  # 15
    - [0, 0, 0, 0, 1]  # 16
    - [0, 1, 1, 1, 1]  # 30
