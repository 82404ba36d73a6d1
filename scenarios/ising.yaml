title: The Ising model on a square lattice
description: >
  Stochastic ±1 neurons on a torus, updated in random order, are Glauber's dynamics of the
  Ising model; a neuron's temperature is half the Ising temperature T. Below T = 2.269 the
  lattice stays magnetised, as Onsager's formula says: 0.911 at T = 2. At T = 3 it does not.
ticks: 300
seed: 1
update: random
params: {T: 2, side: 24}
neurons:
  spin: {model: stochastic, size: side**2, low: -1, temperature: T / 2, initial: 1}
edges:
  - {from: spin, to: spin, connect: {graph: grid_2d, m: side, n: side, periodic: true}}
expect:
  spin: {mean: (1 - sinh(2 / T)**-4)**(1/8), start: 30, within: 0.025}
