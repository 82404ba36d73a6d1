title: A multilayer network that sorts two numbers
description: >
  Four hidden relu neurons split a + b and a − b into their positive and negative parts. From
  those the outputs form (a + b ± |a − b|) / 2: the larger and the smaller input. Each layer
  takes a tick, so an answer comes two ticks after its question.
ticks: 7
inputs:
  a: [1, 5, -3, 2, -0.5]
  b: [4, 2, -1, 2, 0.25]
neurons:
  hidden: {model: relu, size: 4}
  larger: linear
  smaller: linear
edges:
  - from: [a, b]
    to: hidden
    weight:
      rows: targets
      matrix: [[1, 1], [-1, -1], [1, -1], [-1, 1]]
  - from: hidden
    to: [larger, smaller]
    weight:
      rows: targets
      matrix: [[0.5, -0.5, 0.5, 0.5], [0.5, -0.5, -0.5, -0.5]]
expect:
  larger: [null, null, 4, 5, -1, 2, 0.25]
  smaller: [null, null, 1, 2, -3, 2, -0.5]
