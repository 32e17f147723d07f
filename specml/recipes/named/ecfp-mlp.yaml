description: A perceptron on extended-connectivity counts, the PAH paper's baseline
base: attentivefp
representation: {name: ecfp, radius: 4}
encoder: {name: ecfp-mlp}
