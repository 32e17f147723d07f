description: The π network for λmax and log ε, with error bars that widen on unfamiliar chemistry
base: pi-network
representation: {solvent: dichloromethane}
landmarks: 3500
target: {logarithmic: [lambda_max], coverage: 0.95}
training: {epochs: 50, patience: 50, scalar_weights: {log_epsilon: 0.3}}
