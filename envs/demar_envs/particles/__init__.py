"""Particle tasks: discs that move on a plane."""
