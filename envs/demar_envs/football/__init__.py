"""Google Research Football's academy tasks. Runs in a simulator worker, on Python 3.10 or newer."""
