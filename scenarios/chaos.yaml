title: Chaos in a random network
description: >
  Tanh neurons are coupled all to all with weights from N(0, g²/n). Below the gain g = 1
  their activity dies out; above it a large network keeps itself going, chaotically
  (Molgedey, Schuchhardt and Schuster 1992). In mean-field theory each net input is normal
  with variance g²q, where q = ⟨tanh²⟩. For g = 2 that gives q = 0.530, and 0.332 for the
  mean positive part of an output, which the relu neurons measure.
ticks: 100
seed: 1
params: {g: 2, n: 100}
neurons:
  res: {model: tanh, size: n, initial: {uniform: [-1, 1]}}
  positive: {model: relu, size: n}
edges:
  - {from: res, to: res, weight: {normal: [0, g / sqrt(n)]}}
  - {from: res, to: positive, connect: one_to_one}
record: res
expect:
  positive: {mean: 0.332, start: 20, within: 0.03}
