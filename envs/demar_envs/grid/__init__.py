"""Sparse-reward grid tasks for two agents."""
