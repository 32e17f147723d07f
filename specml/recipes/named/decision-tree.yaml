description: One decision tree on selected descriptors
base: gpr
regressor: {name: decision-tree}
