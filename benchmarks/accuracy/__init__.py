"""Accuracy of every method on the test splits."""
