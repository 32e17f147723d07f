# With `-m lambda-max`, for the files that examples/data/prepare_uv_vis.py writes.
name: lambda-max
target:
  sources:
    dyes: {rows: 14000, offset: false}
    solvent-series: {rows: 7000, offset: false}
    epsilon: {rows: 700, offset: false}
    shapes: {rows: 150, offset: false}
training: {epochs: 3, batch_size: 128, learning_rate: 7.0e-4}
