"""Rebuilds every shipped model from a data folder."""
