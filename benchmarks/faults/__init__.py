"""Puts the running service through crashes, outages and bad input. Everything stays on loopback."""
