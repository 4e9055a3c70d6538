"""People in plain colours, a detector that knows them, and a robot that follows one."""

import math

import numpy as np
from PIL import Image

from backends.vision.detection import Box, Detection
from robots.sim.people import Sprite
from tests.support.hall import MIDDLE

RED, GREEN, BLUE, MAGENTA = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 0, 255)


class Colours:
    def __init__(self):
        self.calls = 0

    def detect(self, image, min_score):
        self.calls += 1
        pixels, found = np.asarray(image, np.int16), []
        for colour in (RED, GREEN, BLUE, MAGENTA):
            mask = (abs(pixels - colour) < 30).all(axis=2)
            for left, right in np.flatnonzero(np.diff(mask.any(axis=0), prepend=False, append=False)).reshape(-1, 2):
                rows = np.flatnonzero(mask[:, left:right].any(axis=1))
                box = Box(*map(float, (left, rows[0], right, rows[-1] + 1)))
                found.append(Detection("umbrella" if colour == MAGENTA else "person", 0.9, box))
        return tuple(sorted(found, key=lambda detection: -detection.box.area))


def looks(colour, umbrella=False):
    photo = Image.new("RGB", (50, 175), colour)
    if umbrella:
        photo.paste(MAGENTA, (10, 10, 40, 35))
    return Sprite(photo)


class Walk:
    def __init__(self, shift, robot):
        self.shift, self.robot, self.twin = shift, robot, shift.twin(robot)
        self.twin.place(posture="flying" if robot == "tello" else "standing")
        self.nearest_m = math.inf

    def person(self, ahead, left, colour, umbrella=False):
        person = self.shift.station.world.people.add(self.twin.robot.zone, (0, 0), None, looks(colour, umbrella))
        person.path = [(MIDDLE - left, 5 + ahead)]
        return person

    def follow(self, holding="umbrella"):
        assert self.shift.order(self.robot, "track_person", holding=holding).kind == "proposal"
        self.work = self.shift.confirm().work

    def run(self, seconds, *walks):
        """Each walk is a person, and their speeds ahead and to the left."""
        for _ in range(round(seconds * 10)):
            for person, ahead, left in walks:
                person.path = [(person.position[0] - left / 10, person.position[1] + ahead / 10)]
            self.shift.run(0.1)
            self.nearest_m = min([self.nearest_m, *map(self.gap_m, self.shift.station.world.people.within("hall"))])

    def gap_m(self, person):
        return math.dist(person.position, self.twin.body.position)

    def faces(self, person):
        (row, col), (own_row, own_col) = person.position, self.twin.body.position
        bearing = math.degrees(math.atan2(own_row - row, col - own_col))
        return abs((bearing - self.twin.body.heading_deg + 180) % 360 - 180) < 6

    @property
    def velocities(self):
        return [command.args for _, command in self.shift.sent if command.name == "velocity"]

    @property
    def failure(self):
        return " ".join(self.shift.said("failure"))
