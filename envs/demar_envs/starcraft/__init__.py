"""Adapters for SMAC and SMACv2. They run in simulator workers, so they keep to Python 3.10 and NumPy."""
