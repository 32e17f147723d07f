description: The force field on PAHdb 4.0's grid, with its frequency scale
base: force-field
target:
  grid: {start: 9.325, step: 18.23, count: 308, unit: cm-1}
  binned: true
  frequency_scale: 0.958
