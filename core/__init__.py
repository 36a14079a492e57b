"""Image analysis: arrays in, frozen results out."""
