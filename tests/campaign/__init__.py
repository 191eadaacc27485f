"""The fault campaign, for `tests/cluster/test_faults.py` and `benchmarks/faults.py`."""
