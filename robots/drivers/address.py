"""Parses a robot's `address` from the site file."""

from urllib.parse import urlsplit


def host_and_port(address: str, usual_port: int) -> tuple[str, int]:
    """Split an address into its host and port, which may be left out. Raises `ValueError` with the remedy."""
    remedy = f"Write it as HOST or HOST:PORT; the port is {usual_port} if left out."
    try:
        parts = urlsplit(f"//{address.strip()}")
        host, port = parts.hostname, parts.port
    except ValueError:
        raise ValueError(remedy) from None
    if parts.username is not None:
        raise ValueError("Leave the login out of it, and name its variables in `secret_env`.")
    if not host or " " in host or port == 0 or parts.path or parts.query or parts.fragment:
        raise ValueError(remedy)
    return host, port or usual_port
