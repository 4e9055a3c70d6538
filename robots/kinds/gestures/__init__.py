"""Gesture mode: a person steers a robot with their hand. It extends every kind that has the skill `set_mode`."""

from pathlib import Path

from robots.kinds.gestures.mode import GestureTree, with_gestures
from robots.kinds.gestures.settings import SECTION
from robots.plugin import Extension, ManualMode

EXTENSION = Extension(
    sections=(SECTION,),
    modes=(ManualMode("gesture", GestureTree, with_gestures, uses_camera=True),),
    languages=(Path(__file__).with_name("languages"),),
)
