"""What the checks of a model stand on: inputs, routes, integrals, draws and diagnoses."""
