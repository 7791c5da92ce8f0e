"""Short runs of the papers' models with random weights, which tell whether a machine can do long ones."""
