title: Exclusive or from three threshold neurons
description: >
  No single threshold neuron computes XOR, but two layers do: "either, and not both".
  Every edge has delay 0, so each tick shows one row of the truth table.
ticks: 4
inputs:
  a: {values: [0, 0, 1, 1], after: repeat}
  b: {values: [0, 1, 0, 1], after: repeat}
neurons:
  either: {model: step, threshold: 1}
  both: {model: step, threshold: 2}
  out: {model: step, threshold: 1}
edges:
  - {from: [a, b], to: [either, both], delay: 0}
  - {from: either, to: out, delay: 0}
  - {from: both, to: out, weight: -1, delay: 0}
expect:
  either: [0, 1, 1, 1]
  both: [0, 0, 0, 1]
  out: [0, 1, 1, 0]
