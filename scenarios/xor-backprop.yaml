title: Backpropagation learns exclusive or
description: >
  No line separates XOR, so it takes a hidden layer, whose errors backprop works out from the
  output's. The weights start at random, since hidden neurons that start alike stay alike.
  `flownet train xor-backprop --plot curve.png` draws the error as it falls.
ticks: 4
seed: 1
params: {hidden: 6}
inputs:
  a: {values: [0, 0, 1, 1], after: repeat}
  b: {values: [0, 1, 0, 1], after: repeat}
neurons:
  h: {model: tanh, size: hidden}
  out: logistic
edges:
  - {from: [a, b], to: h, weight: {normal: [0, 1]}, delay: 0}
  - {from: h, to: out, weight: {normal: [0, 0.5]}, delay: 0}
train:
  rule: backprop
  data:
    - {a: 0, b: 0, z: 0}
    - {a: 0, b: 1, z: 1}
    - {a: 1, b: 0, z: 1}
    - {a: 1, b: 1, z: 0}
  targets: {out: z}
  rate: 0.03
  epochs: 1000
expect:
  out: {values: [0, 1, 1, 0], within: 0.05}
