"""Replay: the ordered log of episodes between actors and the learner."""
