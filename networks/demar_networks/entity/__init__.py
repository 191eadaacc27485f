"""Agent networks that read an observation unit by unit, and value an attack from its target."""
