"""Copilot-LD: a knowledge agent over Schema.org markup and ordinary documents."""
