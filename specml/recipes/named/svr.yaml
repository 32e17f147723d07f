description: Support vector regression on selected descriptors
base: gpr
regressor: {name: svr}
