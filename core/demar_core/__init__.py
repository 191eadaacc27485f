"""Settings, episodes and the interfaces between roles. Imports no torch."""
