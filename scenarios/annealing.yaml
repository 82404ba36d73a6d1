title: Annealing escapes a local minimum
description: >
  Twelve spins pull each other into line, and a weak field favours +1. All at −1 is a local
  minimum of the energy, which at temperature 0 they never leave. At tick 10 they are heated
  to T, and events then cool them in steps, so that they freeze in the global minimum, all
  at +1. With T = 0.02 they stay trapped.
ticks: 130
seed: 1
update: random
params: {T: 2, n: 12}
neurons:
  spin: {model: stochastic, size: n, low: -1, bias: 0.3, temperature: 0, initial: -1}
edges:
  - {from: spin, to: spin, weight: 1 / n, self_loops: false}
events:
  - {at: 10, set: {spin: {temperature: T}}}
  - {at: 40, set: {spin: {temperature: T / 2}}}
  - {at: 60, set: {spin: {temperature: T / 4}}}
  - {at: 80, set: {spin: {temperature: T / 6}}}
  - {at: 100, set: {spin: {temperature: T / 10}}}
  - {at: 120, set: {spin: {temperature: 0}}}
expect:
  spin:
    - {mean: -1, stop: 10}
    - {mean: 1, start: 125}
