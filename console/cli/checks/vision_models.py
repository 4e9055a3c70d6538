"""The models that a site's robots need in order to see."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from PIL import Image

from backends.vision.detection import PERSON, VisionUnavailable
from backends.vision.hands import HandModel, fetch_hands, load_hands
from backends.vision.models import NO_DETECTOR, fetch_detector, load_detector, locate
from robots.site.model import Site

TRIAL_SIZE = 640, 480


@dataclass(frozen=True)
class VisionModel:
    """Both calls raise `VisionUnavailable`."""

    subject: str
    fetch: Callable[[], None]
    try_out: Callable[[], str]
    """Reads a blank picture with it, and says what it is and how long that took."""
    chosen: bool
    """The site file names it, so the site means to use it."""


def wanted_models(site: Site) -> Iterator[VisionModel]:
    vision = site.vision
    if vision.detector.lower() != NO_DETECTOR:
        yield _detector("detector", vision.detector, PERSON, chosen="detector" in vision.model_fields_set)
    if any("set_mode" in robot.skills for robot in site.robots.values()):
        hands = vision.gestures.model
        yield VisionModel("hands", partial(fetch_hands, hands), partial(_try_hands, hands), hands != HandModel())
    if vision.bales and vision.bales.detector:
        yield _detector("bales", vision.bales.detector, vision.bales.label, chosen=True)


def _detector(subject: str, name: str, label: str, *, chosen: bool) -> VisionModel:
    return VisionModel(subject, partial(fetch_detector, name), partial(_try_detector, name, label), chosen)


def _try_detector(name: str, label: str) -> str:
    labels = [known for known in locate(name).labels if known]
    if label not in labels:
        raise VisionUnavailable(f"{name} has no class “{label}”. Name another detector in the site file.")
    return f"{name}: {len(labels)} classes, {_pace(partial(load_detector(name).detect, min_score=0.9))}"


def _try_hands(model: HandModel) -> str:
    return f"{model.landmarks}: {_pace(load_hands(model).find)}"


def _pace(read: Callable[[Image.Image], object]) -> str:
    began_s = time.perf_counter()
    read(Image.new("RGB", TRIAL_SIZE, "grey"))
    return f"{(time.perf_counter() - began_s) * 1000:.0f} ms for a picture"
