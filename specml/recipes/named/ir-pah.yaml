description: A larger force field on PAHdb 4.0's grid, with its frequency scale
base: force-field
encoder: {hidden: 96, shared: true}
head: {hidden: 128}
target:
  kinds: [ir]
  grid: {start: 9.325, step: 18.23, count: 308, unit: cm-1}
  binned: true
  units: {spectrum: km/mol in each bin}
  frequency_scale: 0.958
training: {epochs: 85, region_weights: [1, 1]}
