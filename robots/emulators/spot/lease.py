"""The emulated Spot's lease and keepalive services."""

import secrets
from collections.abc import Callable
from itertools import count
from typing import Any

from bosdyn.api import lease_pb2
from bosdyn.api.keepalive import keepalive_pb2

from robots.emulators.spot.server import stamp

STALE_S = 3.0


class LeaseService:
    """Keeps the lease on the body, and the keepalive policies."""

    def __init__(self, now_s: Callable[[], float]) -> None:
        self._now_s, self._ids = now_s, count(1)
        self.boot()

    def boot(self) -> None:
        self.owner = ""
        self.tended = False
        self.policies: dict[int, Any] = {}
        self._newest = lease_pb2.Lease(resource="body", epoch=secrets.token_hex(4), sequence=[0])
        self._used_s = 0.0

    @property
    def stale(self) -> bool:
        return bool(self.owner) and not self.tended and self._now_s() - self._used_s > STALE_S

    @property
    def wants_motors_off(self) -> bool:
        return any(
            action.HasField("controlled_motors_off")
            and self._now_s() > (live.last_checkin.ToNanoseconds() + action.after.ToNanoseconds()) / 1e9
            for live in self.policies.values()
            for action in live.policy.actions
        )

    def hand_to(self, owner: str, *, tended: bool = False) -> None:
        """Give the lease to a client, or to nobody. The emulator itself checks in for an owner that is `tended`."""
        self.owner, self.tended, self._used_s = owner, tended, self._now_s()
        self._newest.sequence[:] = [self._newest.sequence[0] + 1]
        self.policies = {key: live for key, live in self.policies.items() if not live.policy.associated_leases}

    def add_policy(self, policy: Any, client: str) -> Any:
        live = keepalive_pb2.LivePolicy(policy_id=next(self._ids), policy=policy, client_name=client)
        stamp(live.last_checkin, self._now_s())
        self.policies[live.policy_id] = live
        return live

    def accepts(self, lease: Any, result: Any) -> bool:
        """Tell whether a lease may be used, and fill in the `LeaseUseResult`."""
        if not lease.sequence or lease.sequence[0] > self._newest.sequence[0]:
            result.status = result.STATUS_INVALID_LEASE
        elif lease.epoch != self._newest.epoch:
            result.status = result.STATUS_WRONG_EPOCH
        elif list(lease.sequence) < list(self._newest.sequence):
            result.status = result.STATUS_OLDER
        else:
            result.status, self._used_s = result.STATUS_OK, self._now_s()
            self._newest.sequence[:] = lease.sequence
        result.owner.client_name = self.owner
        result.attempted_lease.CopyFrom(lease)
        result.latest_known_lease.CopyFrom(self._newest)
        return bool(result.status == result.STATUS_OK)

    def list_leases(self, request: Any, response: Any) -> None:
        body = response.resources.add(resource="body", lease=self._newest, is_stale=self.stale)
        body.lease_owner.client_name = self.owner

    def acquire(self, request: Any, response: Any) -> None:
        if self.owner and not self.stale:
            response.status, response.lease_owner.client_name = response.STATUS_RESOURCE_ALREADY_CLAIMED, self.owner
        else:
            self.take(request, response)

    def take(self, request: Any, response: Any) -> None:
        self.hand_to(request.header.client_name)
        response.status, response.lease_owner.client_name = response.STATUS_OK, self.owner
        response.lease.CopyFrom(self._newest)

    def retain(self, request: Any, response: Any) -> None:
        self.accepts(request.lease, response.lease_use_result)

    def give_back(self, request: Any, response: Any) -> None:
        response.status = response.STATUS_NOT_ACTIVE_LEASE
        if self._is_active(request.lease):
            response.status = response.STATUS_OK
            self.hand_to("")

    def modify_policy(self, request: Any, response: Any) -> None:
        if not set(request.policy_ids_to_remove) <= self.policies.keys():
            response.status = response.STATUS_INVALID_POLICY_ID
        elif not all(map(self._is_active, request.to_add.associated_leases)):
            response.status = response.STATUS_INVALID_LEASE
        else:
            response.status = response.STATUS_OK
            response.removed_policies.extend(map(self.policies.pop, set(request.policy_ids_to_remove)))
            if request.HasField("to_add"):
                response.added_policy.CopyFrom(self.add_policy(request.to_add, request.header.client_name))

    def check_in(self, request: Any, response: Any) -> None:
        response.status = response.STATUS_INVALID_POLICY_ID
        if request.policy_id in self.policies:
            response.status = response.STATUS_OK
            stamp(self.policies[request.policy_id].last_checkin, self._now_s())

    def list_policies(self, request: Any, response: Any) -> None:
        response.status.extend(self.policies.values())

    def _is_active(self, lease: Any) -> bool:
        return bool(lease.epoch == self._newest.epoch and lease.sequence[:1] == self._newest.sequence[:1])
