# The run in format-1.zarr.zip. It uses every part of the format; see test_stored_format.py.
seed: 11
trials: 2
update: random
record: {start: 1, every: 2, variables: [output, net_input, potential, recovery]}
inputs:
  held: {}
  series: {values: [0, 1, 1], after: repeat}
  kick: {impulse: 2, at: 3}
  level: {constant: 0.5, start: 2}
  wave: {sine: {period: 7, amplitude: 2, phase: 0.25}}
  gauss: {normal: [0, 1]}
  flat: {uniform: [-1, 1]}
  pick: {choice: [1, 2, 4]}
  coin: {bernoulli: 0.4}
neurons:
  gate: {model: step, size: 3, tie: [high, low, hold], threshold: 0.5, initial: {bernoulli: 0.5}}
  sign: {model: sign, tie: low}
  signum: signum
  "=é</script>": {model: linear, leak: 0.5, noise: 0.2, initial: 0.3}
  piecewise: {model: piecewise, slope: 0.3}
  relu: {model: relu, bias: -0.2}
  logistic: {model: logistic, slope: 2}
  res: {model: tanh, size: 2, bias: {normal: [0, 1]}, initial: {uniform: [-1, 1]}}
  spin: {model: stochastic, low: -1, temperature: 0.7}
  rule: {model: table, table: [0, 1, 1, 0]}
  cell: {model: lif, bias: 0.4, refractory: 2}
  burst: {model: izhikevich, bias: 12, c: -50}
  off: {model: step, clamp: 0}
edges:
  - from: [held, series, kick, level, wave, gauss, flat, pick, coin]
    to: [gate, sign, signum, "=é</script>", piecewise, relu, logistic, res, spin, cell, burst]
    weight: {normal: [0, 0.5]}
    delay: {choice: [0, 1, 3]}
  - {from: [gate, spin, cell, burst, res, off], to: [res, gate, cell], weight: {normal: [0, 0.5]}}
  - {from: series, to: rule}
  - {from: coin, to: rule, weight: 2}
  - {from: res.0, to: res.0, weight: 0.25, delay: 2}
events:
  - {at: 2, clamp: {relu: 1}}
  - {at: 4, release: relu}
  - {at: 5, set: {gate: {tie: hold}, rule: {table: [1, 0, 0, 1]}}}
  - {at: 6, feed: {level: logistic}}
  - {at: 16, set: {spin: {temperature: 0}}}
