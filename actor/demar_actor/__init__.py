"""The actor: plays episodes with the members' current weights."""
