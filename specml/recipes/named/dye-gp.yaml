description: Our best for a few hundred dyes, a Gaussian process on what lambda-max sees in them
representation: {name: bond-graph+ecfp, huckel: true, strip_salts: true, solvent: dichloromethane}
pretrained: lambda-max
regressor: {name: gpr}
target: {spectrum: false, logarithmic: [all]}
split: {val: 0}
