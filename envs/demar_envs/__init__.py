"""Built-in tasks and adapters, all behind one vectorised interface."""
