description: Tanimoto kernel ridge on fingerprints, regularised by its leave-one-out error
representation: {name: ecfp, strip_salts: true}
regressor: {name: krr, kernel: tanimoto}
split: {val: 0}
