"""Incidents, cases and a small embedder for the tests of the Archivist, the Solver and the Supervisor."""

import re
import zlib
from dataclasses import replace
from random import Random

import numpy as np

from agents.incidents.findings import Attempt, Brief
from agents.incidents.placeholder_robot import placeholder_scene
from memory.cases import Case, CaseAttempt, new_id
from robots.core.action import Action
from robots.core.recording import Recording
from robots.sim.faults import known_faults, written

NOW_S = 1_800_000_000.0
SILENT_CONTROLLER = ("front controller: no reply", "motor controller timed out after # ms")


class WordEmbedder:
    """An embedder with a dimension for each word, and two synonyms so that meaning and words can differ."""

    def __init__(self, name="words", width=128):
        self.name, self.width, self.embedded = name, width, []

    def embed(self, texts):
        self.embedded += texts
        vectors = np.full((len(texts), self.width), -1e-4, np.float32)
        for row, text in zip(vectors, texts, strict=True):
            for word in re.findall("[a-z]+", text.lower().replace("laser", "lidar").replace("mute", "silent")):
                row[zlib.crc32(word.encode()) % self.width] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def scene_of(site, robot="courier-1", **state):
    scene = placeholder_scene(site, robot)
    mission = Action(robot, "deliver", {"pickup": "pharmacy", "dropoff": "bookshop"})
    unfinished = mission if "deliver" in scene.robot.skills else None
    return replace(scene, state=scene.changed(**state), unfinished=unfinished)


def brief_of(site, *faults, robot="courier-1", incident=None, **state):
    lines = [
        "INFO bt_navigator Begin navigating",
        *(line for f in faults for line in known_faults()[f].scripts[0].onset),
    ]
    records = [written(line, NOW_S + number, Random(number)) for number, line in enumerate(lines)]
    return Brief(Recording(robot, records), scene_of(site, robot, **state), incident=incident, live=True)


def attempt(*skills, recovered, robot="courier-1"):
    return Attempt(tuple(Action(robot, skill) for skill in (*skills, "retry_mission")), recovered)


def case_of(*tried, **fields):
    """Make a past case from the skills that were tried. The last one worked, unless the outcome says otherwise."""
    outcome, cause = fields.pop("outcome", "recovered"), fields.pop("cause", "drive_fault")
    attempts = tuple(
        CaseAttempt(attempt(skill, recovered=False).actions, outcome == "recovered" and number == len(tried))
        for number, skill in enumerate(tried, 1)
    )
    tags = ("demo", "mall", "delivery", "map", "courier-1", "")
    case = Case(new_id(), NOW_S, NOW_S, *tags, cause, cause, "It stands still", outcome, (), SILENT_CONTROLLER)
    return replace(case, attempts=attempts, **fields)


def skills(plan):
    return [[action.skill for action in actions] for actions in plan.attempts]
