title: A ring of three inverters
description: >
  Each neuron fires unless the one before it did. An odd ring can never agree with itself, so
  one change runs round it for ever, twice per period: 2 × 3 × delay ticks.
ticks: 12
params: {delay: 1}
neurons:
  a: {model: step, initial: 1}
  b: step
  c: step
edges:
  - {from: [a, b, c], to: [b, c, a], connect: one_to_one, weight: -1, delay: delay}
expect:
  a: [1, 0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1]
  b: [0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0]
  c: [1, 1, 1, 0, 0, 0, 1, 1, 1, 0, 0, 0]
