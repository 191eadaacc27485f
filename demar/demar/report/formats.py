"""Numbers as short text."""

_SHARES = ("success", "selection")


def figure(value: float | None, name: str = "") -> str:
    """The value of the metric `name`."""
    if value is None:
        return "none"
    if name in _SHARES:
        return f"{value:.0%}"
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e12 else f"{value:.4g}"


def tick_label(tick: float, _position: float) -> str:
    """Plain text, where matplotlib's own labels would go through its slow formula parser."""
    for unit, suffix in ((1e3, "k"), (1e6, "M")):
        if unit <= abs(tick) < 1000 * unit:
            return f"{tick / unit:g}{suffix}"
    return f"{tick:g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
