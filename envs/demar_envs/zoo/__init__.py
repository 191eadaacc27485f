"""The adapter for PettingZoo parallel environments with discrete actions."""
