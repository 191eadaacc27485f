"""Simulators that are not built in. Workers import this, so it keeps to NumPy and Python 3.10."""
