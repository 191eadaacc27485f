"""The coordinator: the population, its weights and the run's record."""
