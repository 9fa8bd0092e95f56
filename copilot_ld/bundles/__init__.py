"""Moves processed knowledge and its configuration between installations, as one file."""
