"""Tells whether what is sent to an address stays on this computer or is encrypted on its way."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    """Tell whether a host name or address means this computer."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def crosses_network_in_clear(url: str) -> bool:
    """Tell whether requests to this URL leave the computer unencrypted."""
    parts = urlsplit(url)
    return parts.scheme != "https" and not is_loopback(parts.hostname or "")
