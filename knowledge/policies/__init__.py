"""Access policies: their file, and what they cover."""
