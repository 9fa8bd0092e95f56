"""Runs `process` in the background of a server, and tells how it went."""
