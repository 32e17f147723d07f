description: Our best for a few hundred dyes, a Gaussian process on what lambda-max sees in them
representation: {name: bond-graph+pi+ecfp, solvent: dichloromethane}
pretrained: lambda-max
regressor: {name: gpr}
target: {spectrum: false, logarithmic: [all]}
split: {val: 0}
