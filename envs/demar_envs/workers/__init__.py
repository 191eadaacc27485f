"""Runs outside simulators in processes of their own, which are replaced when they fail."""
