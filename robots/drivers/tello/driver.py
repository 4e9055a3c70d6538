"""The Tello's driver."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

import av
from djitellopy import Tello
from PIL.Image import Image

from robots.core.action import Aborted
from robots.core.clock import Clock
from robots.core.driver import Picture
from robots.core.recording import Level
from robots.drivers.address import host_and_port
from robots.drivers.errand import Errand
from robots.drivers.remote import LAST_RETRY_S, LinkDown, RemoteDriver, Velocity
from robots.drivers.running_time import running_s
from robots.drivers.tello.channel import HOVER, CommandChannel, sockets
from robots.drivers.tello.options import CONTROL_PORT, FASTEST_CM_S, SHORTEST_CM, SLOWEST_CM_S, TelloOptions
from robots.drivers.tello.ports import listening, route_to
from robots.drivers.tello.telemetry import TelloTelemetry
from robots.site.robot import Robot

KEEPALIVE_S = 3.0
DRIFTING_S = 0.2
"""How often a moving, idle drone is told to hover. It keeps its last velocity, and a stop may have been lost."""
HELLO_S = 1.0
SPARE_S = 7.0
TAKEOFF_S = 20.0
LAND_AGAIN_S, LAND_TRIES = 2.0, 10
SEGMENT_CM, UNSTOPPABLE_SEGMENT_CM = 500, 50
"""The longest single move. Before SDK 2.0 a move cannot be cut short, so a stop must come between short ones."""
SLOWEST_TURN_DEG_S = 30.0
_ADVICE = {
    "no valid imu": "it cannot see the floor well enough; give it more light",
    "not joystick": "it has lost its bearings; check the light and its calibration",
    "motor stop": "its motors are off; check its battery",
    "auto land": "it is landing by itself; check its battery",
    "run timeout": "it did not get there",
    "high temp": "it is too hot; let it cool",
}
PICTURE_EVERY_S = 0.1


class _VideoDecoder:
    """Decodes H.264 datagrams to pictures. djitellopy's own reader blocks, and dies at the first damaged frame."""

    def __init__(self, show: Callable[[Image], None]) -> None:
        self._show = show
        self._decoder = av.CodecContext.create("h264", "r")
        self._shown_s = 0.0

    def receive(self, data: bytes) -> None:
        for packet in self._decoder.parse(data):
            with suppress(av.FFmpegError):
                for frame in self._decoder.decode(packet):
                    if not frame.is_corrupt and time.monotonic() - self._shown_s >= PICTURE_EVERY_S:
                        self._shown_s = time.monotonic()
                        self._show(frame.to_image())  # type: ignore[no-untyped-call]


class TelloDriver(RemoteDriver):
    """Flies one Tello."""

    BLIND = frozenset({"land"})

    def __init__(self, robot: Robot, clock: Clock) -> None:
        super().__init__(robot, clock)
        self._options: TelloOptions = robot.options
        self._channel: CommandChannel | None = None
        self._telemetry = TelloTelemetry(robot.heading_deg)
        self._sdk: int | None = None

    def converse(self) -> None:
        host, port = host_and_port(self.robot.address or "", CONTROL_PORT)
        own_ip, ip = route_to((host, port))
        channel, options = CommandChannel((ip, port)), self._options
        video = _VideoDecoder(lambda image: self.show(Picture("front", self.clock.now(), image)))
        with ExitStack() as stack:
            sockets[ip, port] = stack.enter_context(listening((own_ip, options.reply_port), ip, channel.receive))
            stack.callback(sockets.pop, (ip, port))
            self._channel = channel
            stack.enter_context(listening((own_ip, options.state_port), ip, self._read_state))
            stack.enter_context(listening((own_ip, options.video_port), ip, video.receive))
            # The ports stay open through a silence, so that a stop or a landing can still go out.
            patience_s = HELLO_S
            while not self.closing.is_set() and route_to((ip, port))[0] == own_ip:
                if connected := self._handshake(channel, patience_s):
                    self._keep_alive(channel)
                patience_s = HELLO_S if connected else min(2 * patience_s, LAST_RETRY_S / 2)

    def stop_robot(self) -> None:
        self._open().send(HOVER)
        self._open().send("stop")

    def drive(self, velocity: Velocity) -> None:
        sticks = (-100 * velocity.left_m_s, 100 * velocity.forward_m_s, 100 * velocity.up_m_s, -velocity.turn_deg_s)
        # Not `send_rc_control`, which drops a call that follows another closely, even the zero that stops the drone.
        self._open().send("rc " + " ".join(str(max(-100, min(100, round(stick)))) for stick in sticks))

    def do_takeoff(self, errand: Errand) -> None:
        self._order(errand, "takeoff", TAKEOFF_S)
        errand.until(lambda: self.reported.posture == "flying", SPARE_S, "it agreed to take off, and is not in the air")

    def do_land(self, errand: Errand) -> None:
        height_m = math.inf
        for _ in range(LAND_TRIES):
            errand.check()
            # A move whose stop was lost with the link goes on, and a drone that is busy ignores `land`.
            if self.linked and self.reported.moving and self.reported.height_m >= height_m:
                self.stop_robot()
            height_m = self.reported.height_m
            self._open().send("land")
            if errand.comes_true(self._is_down, LAND_AGAIN_S):
                return
        raise Aborted("it has not landed" if self.linked else "the link is lost; it lands by itself after 15 s")

    def do_move(self, errand: Errand, direction: str, meters: float, speed: float) -> None:
        cm, cm_s = round(100 * meters), round(100 * speed)
        if cm < SHORTEST_CM or not SLOWEST_CM_S <= cm_s <= FASTEST_CM_S:
            raise Aborted("a Tello moves 0.2 m or more, at 0.1 to 1 m/s")
        segments = _segments(cm, SEGMENT_CM if self._can_stop(errand) else UNSTOPPABLE_SEGMENT_CM)
        self._order(errand, f"speed {cm_s}", SPARE_S)
        for segment_cm in segments:
            self._order(errand, f"{direction.replace('backward', 'back')} {segment_cm}", segment_cm / cm_s + SPARE_S)

    def do_turn(self, errand: Errand, degrees: float, rate_deg_s: float) -> None:
        for segment_deg in _segments(round(abs(degrees)), 360):
            self._order(
                errand, f"{'ccw' if degrees > 0 else 'cw'} {segment_deg}", segment_deg / SLOWEST_TURN_DEG_S + SPARE_S
            )

    def do_flip(self, errand: Errand, direction: str) -> None:
        self._order(errand, f"flip {direction[0]}", SPARE_S)

    def _is_down(self) -> bool:
        return self.fresh and self.reported.posture == "landed" and not self._lifting()

    def _lifting(self) -> bool:
        return self._channel is not None and time.monotonic() < self._channel.lifting_until_s

    def _order(self, errand: Errand, command: str, within_s: float) -> None:
        # A move that outlived its stop answers when it ends, which the fence could not rule out.
        errand.until(lambda: not self.reported.moving, SPARE_S, "it has not come to rest")
        reply = self._open().ask(errand, command, within_s, _is_result)
        self.log(Level.INFO if reply == "ok" else Level.ERROR, "djitellopy", f"Response {command}: '{reply}'")
        if reply != "ok":
            self._open().lifting_until_s = 0.0
            advice = next((f": {advice}" for words, advice in _ADVICE.items() if words in reply), "")
            raise Aborted(f"the drone answered “{reply}”{advice}")
        answered_s = self.clock.now()
        errand.comes_true(lambda: (self.reported.at_s or 0.0) > answered_s and not self.reported.moving, 2.0)

    def _can_stop(self, errand: Errand) -> bool:
        if self._sdk is None:
            reply = self._open().ask(
                errand, "sdk?", SPARE_S, lambda reply: reply.isdigit() or "sdk?" in reply or reply == "error"
            )
            self._sdk = int(reply) if reply.isdigit() else 13
        return self._sdk >= 20

    def _open(self) -> CommandChannel:
        if self._channel is None:
            raise LinkDown("it has not been reached yet")
        return self._channel

    def _handshake(self, channel: CommandChannel, within_s: float) -> bool:
        """Send `command`, which moves nothing and is needed after every power-on. Return whether the drone is heard."""
        self._sdk, channel.answered = None, False
        channel.send("command")
        deadline_s = running_s() + within_s
        while running_s() < deadline_s and not self.closing.wait(0.02):
            if self.linked and channel.answered:
                channel.send_if(self._idle, "fence0?")
                return True
        if not self.linked:
            port = self._options.state_port
            firewall = f"it answers, but its state does not arrive; let UDP port {port} in through the firewall"
            silent = f"no answer from {self.robot.address}; switch it on and join its Wi-Fi"
            self.lose(firewall if channel.answered else silent)
        return False

    def _keep_alive(self, channel: CommandChannel) -> None:
        """Keep a flying drone from landing by itself, and switch its video on and off, until the link is lost."""
        streaming_s: float | None = None
        while not self.closing.wait(0.1) and self.linked:
            every_s = DRIFTING_S if self.reported.moving else KEEPALIVE_S
            if self.reported.posture == "flying" and time.monotonic() - channel.sent_s >= every_s:
                channel.send_if(self._idle, HOVER)
            newest = self._pictures.get("front")
            silent = self.clock.now() - max(streaming_s or 0.0, newest.at_s if newest else 0.0) > KEEPALIVE_S
            if self.watched and silent and channel.send_if(self._idle, "streamon"):
                streaming_s = self.clock.now()
            elif streaming_s and not self.watched and channel.send_if(self._idle, "streamoff"):
                streaming_s = None
        if not self.closing.is_set():
            self.lose("no state packet from the Tello")
        elif streaming_s:
            channel.send("streamoff")

    def _idle(self) -> bool:
        return not self.state().busy

    def _read_state(self, data: bytes) -> None:
        fields = Tello.parse_state(data.decode("ascii", "replace"))
        if (state := self._telemetry.read(fields, running_s())) is None:
            return
        if state["trouble"] and not self.reported.trouble:
            self.log(Level.ERROR, "tello", f"High temperature: {fields['temph']} C, overheating")
        if self._channel and state["posture"] == "flying":
            self._channel.lifting_until_s = 0.0
        self.report(**state, busy=self._lifting())


def _is_result(reply: str) -> bool:
    return reply in ("ok", "out of range") or (reply.startswith(("error", "unknown command")) and "?" not in reply)


def _segments(whole: int, most: int) -> list[int]:
    """Split a distance or an angle into nearly equal parts, so that the last is never too short to fly."""
    count = math.ceil(whole / most)
    return [whole // count + (segment < whole % count) for segment in range(count)]
