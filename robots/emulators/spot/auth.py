"""The emulated Spot's identity, login, directory and time sync services."""

import secrets
import time
from collections import Counter
from typing import Any

USERNAME = "rehearsal"
SKEW_S = -40_000_000.5
MOST_BAD_LOGINS, LOCKOUT_S = 6, 60.0
SYNC_SAMPLES = 3


class AuthService:
    """Decides who may talk to the robot, and keeps its clock, which is far from this computer's."""

    def __init__(self) -> None:
        self.password = secrets.token_hex(6)
        self.software = (5, 0)
        self.services: dict[str, str] = {}
        """The type of each service, by its name."""
        self.tokens: set[str] = set()
        self.samples: Counter[str] = Counter()
        """The number of time sync round trips, by clock identifier."""
        self.bad_logins, self._last_bad_s = 0, time.monotonic()
        self._offset_s = time.time() + SKEW_S - time.monotonic()

    def now_s(self) -> float:
        return time.monotonic() + self._offset_s

    def shift_clock(self, seconds: float) -> None:
        self._offset_s += seconds

    def in_sync(self, identifier: str) -> bool:
        return self.samples[identifier] >= SYNC_SAMPLES

    def identify(self, request: Any, response: Any) -> None:
        response.robot_id.serial_number, response.robot_id.species = "emulated", "spot"
        version = response.robot_id.software_release.version
        version.major_version, version.minor_version = self.software

    def log_in(self, request: Any, response: Any) -> None:
        if self.bad_logins >= MOST_BAD_LOGINS and time.monotonic() - self._last_bad_s < LOCKOUT_S:
            response.status = response.STATUS_TEMPORARILY_LOCKED_OUT
        elif request.token in self.tokens or (request.username, request.password) == (USERNAME, self.password):
            response.status, response.token, self.bad_logins = response.STATUS_OK, secrets.token_hex(16), 0
            self.tokens.add(response.token)
        elif request.token:
            response.status = response.STATUS_INVALID_TOKEN
        else:
            response.status, self._last_bad_s = response.STATUS_INVALID_LOGIN, time.monotonic()
            self.bad_logins += 1

    def list_services(self, request: Any, response: Any) -> None:
        for name, kind in self.services.items():
            response.service_entries.add(name=name, type=kind, authority="api.spot.robot")

    def sync_time(self, request: Any, response: Any) -> None:
        response.clock_identifier = identifier = request.clock_identifier or secrets.token_hex(4)
        state, trip = response.state, request.previous_round_trip
        if request.HasField("previous_round_trip"):
            self.samples[identifier] += 1
            out_ns = trip.server_rx.ToNanoseconds() - trip.client_tx.ToNanoseconds()
            back_ns = trip.client_rx.ToNanoseconds() - trip.server_tx.ToNanoseconds()
            state.best_estimate.clock_skew.FromNanoseconds((out_ns - back_ns) // 2)
            state.best_estimate.round_trip_time.FromNanoseconds(out_ns + back_ns)
        state.status = state.STATUS_OK if self.in_sync(identifier) else state.STATUS_MORE_SAMPLES_NEEDED
