"""Analysing files and folders without a server."""
