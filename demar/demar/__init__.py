"""Multi-agent Q-learning with DEMAR and population-based exploration."""
