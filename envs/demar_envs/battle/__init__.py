"""Battles between two teams, laid out as in SMAC."""
