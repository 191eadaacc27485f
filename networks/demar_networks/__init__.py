"""Agent networks and their kernels, shared by actor and learner."""
