# The last stage of `uv-vis`. It leaves out the text-mined maxima, of which many are wrong for small
# molecules, and takes the gases and computed states from the folder `varied`.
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
    shapes: {rows: 400, offset: false}
    emission: {rows: 200, offset: false}
    drugs: {rows: 2600, offset: false}
    gases: {rows: 400, offset: false}
    dyes: {rows: 9000, offset: false}
    solvent-series: {rows: 4000, offset: false}
    metabolites: {rows: 7600}
    qm8: {rows: 2000}
training: {epochs: 7, batch_size: 128, learning_rate: 2.5e-3}
