ticks: 4
params: {w: 1, b: 0}
inputs: {x: {file: x.csv}}
neurons: {y: {model: linear, bias: b, noise: 0.1}}
edges: [{from: x, to: y, weight: w}, {from: y, to: y, weight: w}]
