title: A threshold neuron learns OR
description: >
  The classroom spreadsheet: after each row, both weights move by the rate times the error,
  whatever their inputs were, and the threshold stays. `flownet train or-gate --steps` shows the
  twelve rows, which end at the weights 0.7 and 0.9. Rosenblatt's rule, `perceptron`, moves only
  the weights of active inputs, and ends at 0.7 and 0.7.
ticks: 4
inputs:
  x1: {values: [0, 0, 1, 1], after: repeat}
  x2: {values: [0, 1, 0, 1], after: repeat}
neurons:
  out: {model: step, threshold: 0.5, tie: low}
edges:
  - {from: x1, to: out, weight: 0.1, delay: 0}
  - {from: x2, to: out, weight: 0.3, delay: 0}
train:
  rule: uniform_correction
  data:
    - {x1: 0, x2: 0, z: 0}
    - {x1: 0, x2: 1, z: 1}
    - {x1: 1, x2: 0, z: 1}
    - {x1: 1, x2: 1, z: 1}
  targets: {out: z}
  rate: 0.2
  epochs: 3
  learn_bias: false
expect:
  out: [0, 1, 1, 1]
