description: The network of uv-vis for λmax, log ε, emission and quantum yield alone
base: uv-vis
representation: {solvent: dichloromethane}
target: {spectrum: false, logarithmic: [lambda_max, lambda_emission], units: {stokes_shift: nm}, coverage: 0.95}
