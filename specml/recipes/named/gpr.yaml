description: A Gaussian process on selected descriptors, the best model of Fang and others
representation: {name: descriptors}
selection: {correlation: 0.9, features: 30}
regressor: {name: gpr, kernel: matern}
target: {spectrum: false}
split: {val: 0}
