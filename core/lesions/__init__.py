"""Hard exudates and drusen."""
