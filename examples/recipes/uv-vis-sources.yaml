# With `-m uv-vis`, for the files that examples/data/prepare_uv_vis.py writes.
name: uv-vis
target:
  kinds: [absorption, emission]
  grid: {start: 200, step: 1, count: 601, unit: nm}
  quantity: epsilon
  by_kind:
    emission: {grid: {start: 250, step: 1, count: 651, unit: nm}, quantity: intensity}
  logarithmic: [lambda_max, lambda_emission]
  units: {stokes_shift: nm}
  sources:
    epsilon: {rows: 3200, offset: false}
    shapes: {rows: 500, offset: false}
    emission: {rows: 200, offset: false}
    drugs: {rows: 2800, offset: false}
    gases: {rows: 250, offset: false}
    dyes: {rows: 11000, offset: false}
    solvent-series: {rows: 5000, offset: false}
    mined: {rows: 1200, weight: 0.4}
    computed-peaks: {rows: 1500, weight: 0.5}
    metabolites: {rows: 5500}
    qm8: {rows: 850}
training: {epochs: 40, patience: 40, batch_size: 128}
