"""Why a site's station cannot be reached or started."""

from backends.errors import WatchfloorError


class StationError(WatchfloorError):
    """A failure to reach or start the station. Its text is one line for the user."""


class NoStation(StationError):
    """No station answers for the site."""


class NotAdmitted(StationError):
    """The site belongs to another account, so starting a station would not help."""


class SiteBusy(StationError):
    """Another process holds the site."""
