title: Feedback through one unit delay
description: >
  A linear neuron hears its input at once and itself one tick later, both with weight w, so
  y(n) = Σ w^(l+1) x(n−l). With |w| < 1 the echo of an impulse fades; with w = 1 it stays,
  and with w = 1.1 it grows.
ticks: 10
params: {w: 0.5}
inputs:
  x: {impulse: 1}
neurons:
  y: linear
edges:
  - {from: x, to: y, weight: w, delay: 0}
  - {from: y, to: y, weight: w}
expect:
  y: [w, w**2, w**3, w**4, w**5, w**6, w**7, w**8, w**9, w**10]
