"""How good a model is: scores with labels and without."""
