"""The emulator's services, and what can be made to go wrong."""

import threading
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from bosdyn.api.keepalive import keepalive_pb2
from bosdyn.api.robot_state_pb2 import SystemFault

from grids.frame import OdometryFrame, Pose
from robots.emulators.emulator import LOOPBACK, Emulator
from robots.emulators.spot import wire
from robots.emulators.spot.gatehouse import USERNAME, Gatehouse
from robots.emulators.spot.machine import Machine
from robots.emulators.spot.ownership import Ownership
from robots.emulators.spot.senses import Senses
from robots.site.robot import Robot

TABLET = "bosdyn.android.spotapp"
TICK_S = 0.02
DRIFT = Pose(0.15, -0.15, 2.0)


class SpotEmulator(Emulator):
    """It is booted at the robot's start, and sits there with its motors off."""

    def __init__(self, robot: Robot, folder: Path) -> None:
        super().__init__(robot, folder)
        self.lock, self._closed = threading.RLock(), threading.Event()
        self.gatehouse = Gatehouse()
        self.ownership = Ownership(self.gatehouse.now_s)
        self.machine = Machine(self.body, self.gatehouse, self.ownership)
        self.senses = Senses(robot, self.machine, self.gatehouse.now_s)
        self.wire = wire.Wire(self, self.lock, self.gatehouse.now_s, self.gatehouse.tokens.__contains__)
        self._offer_services()
        self.wire.open()
        (certificate := folder / "spot.pem").write_bytes(self.wire.certificate)
        self.address, self.options = f"{LOOPBACK}:{self.wire.port}", {"certificate": str(certificate)}
        self.secrets = {"username": USERNAME, "password": self.gatehouse.password}
        threading.Thread(target=self._run, name=f"{robot.id} machine", daemon=True).start()

    def garble(self) -> None:
        with self.lock:
            for spoilers in self.wire.spoilers.values():
                spoilers.clear()
            self.wire.spoilers[wire.STATE].extend((wire.nowhere, wire.overcharged, wire.undecodable, wire.empty))
            for method in ("RobotCommand", "RobotCommandFeedback", "RetainLease", "CheckIn", "ListLeases", "GetImage"):
                self.wire.spoilers[method].append(wire.undecodable if method != "RobotCommand" else wire.empty)

    def restore(self) -> None:
        """A fallen robot stays down, and its frame stays where it is."""
        with self.lock:
            super().restore()
            machine, ownership = self.machine, self.ownership
            machine.estopped = machine.locked_out = machine.plugged_in = machine.docked = False
            machine.system_faults = []
            ownership.policies = {key: live for key, live in ownership.policies.items() if live.client_name != TABLET}
            if ownership.owner == TABLET:
                ownership.hand_to("")

    def mishaps(self) -> dict[str, tuple[str, Callable[[], None]]]:
        own: dict[str, tuple[str, Callable[[], None]]] = {
            "tablet": ("the tablet has control", self._tablet_takes_over),
            "policy": ("a policy that the tablet left keeps the motors off", self._leave_policy),
            "estop": ("the tablet's emergency stop is pressed", partial(setattr, self.machine, "estopped", True)),
            "lockout": ("the motor lockout is pressed", partial(setattr, self.machine, "locked_out", True)),
            "fall": ("it has fallen over", self.machine.fall),
            "overheat": ("a motor is too hot", self._overheat),
            "plug": ("it is on shore power", partial(self._park, "plugged_in")),
            "dock": ("it is on its dock", partial(self._park, "docked")),
            "drift": ("its odometry has drifted by 0.2 m", self._drift),
            "reboot": ("it has been rebooted where it is", self._reboot),
        }
        locked = {word: (meaning, partial(self._locked, happen)) for word, (meaning, happen) in own.items()}
        return {**locked, **super().mishaps()}

    def close(self) -> None:
        self._closed.set()
        self.wire.close()
        super().close()

    def _locked(self, happen: Callable[[], None]) -> None:
        with self.lock:
            happen()

    def _tablet_takes_over(self) -> None:
        self.ownership.hand_to(TABLET, tended=True)
        self.machine.doing = ""

    def _leave_policy(self) -> None:
        policy = keepalive_pb2.Policy(name="tablet-stop")
        policy.actions.add().controlled_motors_off.SetInParent()
        self.ownership.add_policy(policy, TABLET)

    def _overheat(self) -> None:
        text = "Motor temperature critical"
        fault = SystemFault(name="hl.kn.motor_temp", code=9, error_message=text, severity="SEVERITY_CRITICAL")
        self.machine.system_faults = [fault]

    def _park(self, how: str) -> None:
        self.machine.cut_power()
        setattr(self.machine, how, True)

    def _drift(self) -> None:
        pose = self.body.pose
        self.machine.vision = OdometryFrame.anchored(self.machine.vision.from_world(pose).pose_from_own(DRIFT), pose)

    def _reboot(self) -> None:
        self.gatehouse.tokens.clear()
        self.gatehouse.samples.clear()
        self.ownership.boot()
        self.machine.boot()

    def _run(self) -> None:
        last_s = time.monotonic()
        while not self._closed.wait(TICK_S):
            with self.lock:
                seconds, last_s = time.monotonic() - last_s, time.monotonic()
                self.machine.tick(seconds)

    def _offer_services(self) -> None:
        gate, own, machine, senses = self.gatehouse, self.ownership, self.machine, self.senses
        self._offer("robot-id", "robot_id", GetRobotId=gate.identify)
        self._offer("auth", "auth", GetAuthToken=gate.log_in)
        self._offer("directory", "directory", ListServiceEntries=gate.list_services)
        self._offer("time-sync", "time_sync", TimeSyncUpdate=gate.sync_time)
        self._offer("robot-state", "robot_state", GetRobotState=senses.state)
        self._offer("image", "image", GetImage=senses.images)
        self._offer("world-objects", "world_object", ListWorldObjects=senses.world_objects)
        self._offer("power", "power", PowerCommand=machine.switch, PowerCommandFeedback=machine.switch_feedback)
        self._offer(
            "lease",
            "lease",
            ListLeases=own.list_leases,
            AcquireLease=own.acquire,
            TakeLease=own.take,
            RetainLease=own.retain,
            ReturnLease=own.give_back,
        )
        self._offer(
            "keepalive",
            "keepalive.keepalive",
            ModifyPolicy=own.modify_policy,
            CheckIn=own.check_in,
            GetStatus=own.list_policies,
        )
        self._offer(
            "robot-command",
            "robot_command",
            RobotCommand=machine.command,
            RobotCommandFeedback=machine.feedback,
            ClearBehaviorFault=machine.clear_fault,
        )

    def _offer(self, name: str, proto: str, **handlers: wire.Handler) -> None:
        services: Any = import_module(f"bosdyn.api.{proto}_service_pb2").DESCRIPTOR.services_by_name.values()
        service = next(each for each in services if handlers.keys() <= set(each.methods_by_name))
        self.gatehouse.services[name] = service.full_name
        self.wire.offer(service, handlers)
