description: Boosted trees on selected descriptors
base: gpr
regressor: {name: xgboost}
