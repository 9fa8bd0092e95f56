"""Storing and exporting traces."""
