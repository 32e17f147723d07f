description: A random forest on selected descriptors
base: gpr
regressor: {name: random-forest}
