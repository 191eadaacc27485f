"""How state becomes bytes. Nothing is pickled."""
