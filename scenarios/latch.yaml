title: One bit of memory
description: >
  A threshold neuron that excites itself stays on after a pulse on "set", until a pulse on
  "reset" outweighs the loop. When both come at once, as on tick 9, reset wins.
ticks: 12
inputs:
  set:   [0, 1, 0, 0, 0, 0, 0, 1, 0, 1]
  reset: [0, 0, 0, 0, 1, 0, 0, 0, 0, 1]
neurons:
  q: {model: step, threshold: 1}
edges:
  - {from: set, to: q, delay: 0}
  - {from: reset, to: q, weight: -2, delay: 0}
  - {from: q, to: q}
expect:
  q: [0, 1, 1, 1, 0, 0, 0, 1, 1, 0, 0, 0]
