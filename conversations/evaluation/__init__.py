"""Runs scenarios through an agent and checks what it did."""
