description: Kernel ridge on FCHL at the settings of Kayastha and others
base: krr
representation: {name: fchl, force_field: uff}
regressor: {name: krr, kernel: fchl, sigma: 5.0, regularisation: 1.0e-4, centre: false, non_negative: false}
