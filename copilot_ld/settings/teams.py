"""The Microsoft Teams bot."""
