"""What every algorithm is built from: data, trees, tree growth, losses and random numbers."""
