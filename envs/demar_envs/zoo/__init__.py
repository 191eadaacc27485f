"""The adapter for PettingZoo parallel and multi-agent Gymnasium environments with discrete actions."""
