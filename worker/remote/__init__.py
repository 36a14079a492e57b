"""Clients for a clinic's own systems: its PACS and its webhook."""
