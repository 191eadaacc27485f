"""`demar bench`: how fast this machine trains."""
