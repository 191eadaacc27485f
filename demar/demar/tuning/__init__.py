"""`demar tune`: the DEMAR paper's sequential search for its five numbers."""
