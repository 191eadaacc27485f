"""The settings that each task and method brings. Keys are dotted, as on the command line."""
