"""Puts the emulated Spot's services together, and injects its faults."""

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
from robots.emulators.spot import server
from robots.emulators.spot.auth import USERNAME, AuthService
from robots.emulators.spot.controller import SpotController
from robots.emulators.spot.docking import DockingService
from robots.emulators.spot.lease import LeaseService
from robots.emulators.spot.telemetry import TelemetryService
from robots.site.robot import Robot

TABLET = "bosdyn.android.spotapp"
TICK_S = 0.02
DRIFT = Pose(0.15, -0.15, 2.0)


class SpotEmulator(Emulator):
    """A Spot that is booted at the robot's start, and sits there with its motors off."""

    def __init__(self, robot: Robot, folder: Path) -> None:
        super().__init__(robot, folder)
        self.lock, self._closed = threading.RLock(), threading.Event()
        self.auth = AuthService()
        self.leases = LeaseService(self.auth.now_s)
        self.controller = SpotController(self.body, self.auth, self.leases)
        self.docking = DockingService(robot, self.controller, self.auth, self.leases)
        self.telemetry = TelemetryService(robot, self.controller, self.auth.now_s)
        self.server = server.GrpcServer(self, self.lock, self.auth.now_s, self.auth.tokens.__contains__)
        self._offer_services()
        self.server.open()
        (certificate := folder / "spot.pem").write_bytes(self.server.certificate)
        self.address, self.options = f"{LOOPBACK}:{self.server.port}", {"certificate": str(certificate)}
        self.secrets = {"username": USERNAME, "password": self.auth.password}
        threading.Thread(target=self._run, name=f"{robot.id} controller", daemon=True).start()

    def garble(self) -> None:
        with self.lock:
            for corruptions in self.server.corruptions.values():
                corruptions.clear()
            self.server.corruptions[server.STATE].extend(
                (server.nan_position, server.overcharged, server.undecodable, server.empty)
            )
            for method in ("RobotCommand", "RobotCommandFeedback", "RetainLease", "CheckIn", "ListLeases", "GetImage"):
                self.server.corruptions[method].append(server.undecodable if method != "RobotCommand" else server.empty)

    def restore(self) -> None:
        """Undo the mishaps, except that a fallen robot stays down and its frame stays where it is."""
        with self.lock:
            super().restore()
            controller, leases = self.controller, self.leases
            controller.estopped = controller.locked_out = controller.plugged_in = controller.docked = False
            controller.system_faults = []
            leases.policies = {key: live for key, live in leases.policies.items() if live.client_name != TABLET}
            if leases.owner == TABLET:
                leases.hand_to("")

    def mishaps(self) -> dict[str, tuple[str, Callable[[], None]]]:
        own: dict[str, tuple[str, Callable[[], None]]] = {
            "tablet": ("the tablet has control", self._tablet_takes_over),
            "policy": ("a policy that the tablet left keeps the motors off", self._leave_policy),
            "estop": ("the tablet's emergency stop is pressed", partial(setattr, self.controller, "estopped", True)),
            "lockout": ("the motor lockout is pressed", partial(setattr, self.controller, "locked_out", True)),
            "fall": ("it has fallen over", self.controller.fall),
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
        self.server.close()
        super().close()

    def _locked(self, happen: Callable[[], None]) -> None:
        with self.lock:
            happen()

    def _tablet_takes_over(self) -> None:
        self.leases.hand_to(TABLET, tended=True)
        self.controller.doing = ""

    def _leave_policy(self) -> None:
        policy = keepalive_pb2.Policy(name="tablet-stop")
        policy.actions.add().controlled_motors_off.SetInParent()
        self.leases.add_policy(policy, TABLET)

    def _overheat(self) -> None:
        text = "Motor temperature critical"
        fault = SystemFault(name="hl.kn.motor_temp", code=9, error_message=text, severity="SEVERITY_CRITICAL")
        self.controller.system_faults = [fault]

    def _park(self, how: str) -> None:
        self.controller.cut_power()
        setattr(self.controller, how, True)

    def _drift(self) -> None:
        pose = self.body.pose
        self.controller.vision = OdometryFrame.anchored(
            self.controller.vision.from_world(pose).pose_from_own(DRIFT), pose
        )

    def _reboot(self) -> None:
        self.auth.tokens.clear()
        self.auth.samples.clear()
        self.leases.boot()
        self.controller.boot()

    def _run(self) -> None:
        last_s = time.monotonic()
        while not self._closed.wait(TICK_S):
            with self.lock:
                seconds, last_s = time.monotonic() - last_s, time.monotonic()
                self.docking.tick()
                self.controller.tick(seconds)

    def _offer_services(self) -> None:
        auth, leases, controller, telemetry = self.auth, self.leases, self.controller, self.telemetry
        self._offer("robot-id", "robot_id", GetRobotId=auth.identify)
        self._offer("auth", "auth", GetAuthToken=auth.log_in)
        self._offer("directory", "directory", ListServiceEntries=auth.list_services)
        self._offer("time-sync", "time_sync", TimeSyncUpdate=auth.sync_time)
        self._offer("robot-state", "robot_state", GetRobotState=telemetry.state)
        self._offer("image", "image", GetImage=telemetry.images)
        self._offer("world-objects", "world_object", ListWorldObjects=telemetry.world_objects)
        self._offer("power", "power", PowerCommand=controller.switch, PowerCommandFeedback=controller.switch_feedback)
        self._offer(
            "docking",
            "docking.docking",
            DockingCommand=self.docking.command,
            DockingCommandFeedback=self.docking.feedback,
            GetDockingState=self.docking.state,
        )
        self._offer(
            "lease",
            "lease",
            ListLeases=leases.list_leases,
            AcquireLease=leases.acquire,
            TakeLease=leases.take,
            RetainLease=leases.retain,
            ReturnLease=leases.give_back,
        )
        self._offer(
            "keepalive",
            "keepalive.keepalive",
            ModifyPolicy=leases.modify_policy,
            CheckIn=leases.check_in,
            GetStatus=leases.list_policies,
        )
        self._offer(
            "robot-command",
            "robot_command",
            RobotCommand=controller.command,
            RobotCommandFeedback=controller.feedback,
            ClearBehaviorFault=controller.clear_fault,
        )

    def _offer(self, name: str, proto: str, **handlers: server.Handler) -> None:
        services: Any = import_module(f"bosdyn.api.{proto}_service_pb2").DESCRIPTOR.services_by_name.values()
        service = next(each for each in services if handlers.keys() <= set(each.methods_by_name))
        self.auth.services[name] = service.full_name
        self.server.offer(service, handlers)
