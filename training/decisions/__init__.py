"""The decisions, which turn what the networks see into probabilities and answers."""
