"""A live station on a drawn floor, on which every robot is an emulator behind its real driver."""

import math
import threading
from concurrent.futures import Future
from itertools import combinations

import tomli_w

from agents.dispatch.requests import JobRequest
from robots.loader.site import load_site, site_from
from tests.support.floors import SCRIPTS, UPKEEP, drawn_tables
from tests.support.polling import PATIENCE_S, eventually
from tests.support.real_drivers import LiveShift

KINDS = {"ros": "delivery", "vda5050": "forklift", "spot": "legged"}
LIMITS = {"speed_m_s": 1.5, "turn_deg_s": 180, "stale_s": 2.0}
WATCH_EVERY_S = 0.02


class EmulatedFloor:
    """`robots` gives the driver and the options of each robot. The stack closes everything.

    The floor is a drawing, or the tables of a site file.
    """

    def __init__(self, stack, folder, setenv, drawing, robots, **zone):
        tables = drawn_tables(folder, drawing, (SCRIPTS, UPKEEP), **zone) if isinstance(drawing, str) else drawing
        data = tables | {"limits": LIMITS}
        self.site_file, self.emulators, self.shift = folder / "site.toml", {}, None
        if all(driver == "spot" for driver, _ in robots.values()):
            data["approvals"].remove(SCRIPTS)
        for name, (driver, options) in robots.items():
            table = data["robots"][name]
            table["kind"] = KINDS[driver]
            emulator_class = site_from(self.site_file, data).robots[name].kind.drivers[driver].emulator()
            table |= {"like": driver, "options": {**emulator_class.OPTIONS, **options}}
            (own := folder / name).mkdir()
            emulator = self.emulators[name] = emulator_class(site_from(self.site_file, data).robots[name], own)
            stack.callback(emulator.close)
            variables = {secret: f"{name}_{secret}".upper() for secret in emulator.secrets}
            for secret, value in emulator.secrets.items():
                setenv(variables[secret], value)
            options = {key: value for key, value in (table["options"] | emulator.options).items() if value is not None}
            table |= {"driver": driver, "address": emulator.address, "secret_env": variables, "options": options}
        self.site_file.write_text(tomli_w.dumps(data))
        self.zone = load_site(self.site_file).zones["yard"]
        self.least_gap_m, self._closed = math.inf, threading.Event()
        """The least distance that there has been between the centres of two of the emulators' bodies."""
        threading.Thread(target=self._watch, daemon=True).start()
        stack.callback(self._closed.set)
        stack.callback(lambda: self.shift and self.shift.live.shut_down())
        self.restart()

    def restart(self):
        """Start a station, after shutting down the one that runs."""
        if self.shift:
            self.shift.live.shut_down()
        self.shift = LiveShift(self.site_file)
        eventually(lambda: all((v := self.shift.view(name)) and v.fresh and v.position for name in self.emulators))

    def on_loop(self, ask):
        """Call a function of the station on its loop, and return the answer."""
        answer, station = Future(), self.shift.station
        station.post(lambda: answer.set_result(ask(station)))
        return answer.result(PATIENCE_S)

    def add(self, *deliveries, **terms):
        """Hand in deliveries as a script does, such as "ab" for one from a to b."""
        requests = [JobRequest("deliver", {"pickup": a, "dropoff": b}, **terms) for a, b in deliveries]
        self.on_loop(lambda station: station.dispatcher.submit(requests, "script", "a script"))

    def jobs(self):
        return self.on_loop(lambda station: [job for job in station.fleet.board.every_job() if job.source == "script"])

    def held(self, robot):
        return self.on_loop(lambda station: station.traffic.zones["yard"].floor.reservations.held(robot))

    def finish(self, within_s=6 * PATIENCE_S):
        """Wait until the script's jobs have ended, and return their states."""
        try:
            eventually(lambda: not any(job.is_open for job in self.jobs()), within_s)
        except AssertionError as late:
            raise AssertionError([said.text for said in self.shift.said()]) from late
        return [job.state for job in self.jobs()]

    def _watch(self):
        while not self._closed.wait(WATCH_EVERY_S):
            points = [emulator.body.pose.point for emulator in self.emulators.values()]
            self.least_gap_m = min([self.least_gap_m, *(math.dist(*pair) for pair in combinations(points, 2))])
