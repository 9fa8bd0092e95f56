"""Limits on the files and pages that people bring."""
