"""The four roles as services: their loops, and a cluster of them on one machine."""
