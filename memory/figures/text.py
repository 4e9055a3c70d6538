"""A figure's values as a person reads them."""

from datetime import datetime, tzinfo

from memory.figures.table import Unit, Value

UNKNOWN = "–"


def value_text(value: Value, unit: Unit = "", timezone: tzinfo | None = None) -> str:
    """Write one cell of a table, with its unit."""
    if value is None or isinstance(value, str):
        return UNKNOWN if value is None else value
    match unit:
        case "s":
            return duration_text(value)
        case "share":
            return f"{100 * value:.0f} %"
        case "%":
            return f"{value:.0f} %"
        case "m":
            return f"{value / 1000:.1f} km" if value >= 1000 else f"{value:.0f} m"
        case "time":
            return f"{datetime.fromtimestamp(value, timezone):%Y-%m-%d %H:%M}"
    return str(value)


def duration_text(seconds: float) -> str:
    """Write a length of time in its two largest units, as in `1 min 20 s` or `3 h 5 min`."""
    if round(seconds) < 3600:
        parts = zip(divmod(round(seconds), 60), ("min", "s"), strict=True)
    else:
        parts = zip(divmod(round(seconds / 60), 60), ("h", "min"), strict=True)
    return " ".join(f"{count} {unit}" for count, unit in parts if count) or "0 s"
