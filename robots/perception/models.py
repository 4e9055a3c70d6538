"""The vision models that a site needs, each with a way to fetch it and to try it out."""

import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from backends.vision.detection import PERSON, VisionUnavailable
from backends.vision.models import NO_DETECTOR, fetch_detector, load_detector, locate
from robots.core.inference_workers import VisionModel
from robots.site.model import Site
from robots.site.robot import SiteSection

if TYPE_CHECKING:
    from PIL.Image import Image

TRIAL_SIZE = 640, 480


def wanted_models(site: Site) -> list[VisionModel]:
    """List the site's person detector, and the models that its robots' kinds ask for."""
    vision, models = site.vision, []
    if vision.detector.lower() != NO_DETECTOR:
        chosen = "detector" in vision.model_fields_set
        models.append(detector_model("detector", vision.detector, PERSON, chosen=chosen))
    for robot in site.robots.values():
        sections = (section for section in robot.kind.sections if isinstance(section, SiteSection))
        models += (model for section in sections for model in section.vision_models(robot))
    return list({model.subject: model for model in models}.values())


def detector_model(subject: str, name: str, label: str, *, chosen: bool = True) -> VisionModel:
    """Describe an object detector that must know the class `label`."""
    return VisionModel(subject, partial(fetch_detector, name), partial(_try_detector, name, label), chosen)


def time_a_picture(read: Callable[["Image"], object]) -> str:
    """Read a blank picture, and say how long that took."""
    from PIL import Image

    began_s = time.perf_counter()
    read(Image.new("RGB", TRIAL_SIZE, "grey"))
    return f"{(time.perf_counter() - began_s) * 1000:.0f} ms for a picture"


def _try_detector(name: str, label: str) -> str:
    labels = [known for known in locate(name).labels if known]
    if label not in labels:
        raise VisionUnavailable(f"{name} has no class “{label}”. Name another detector in the site file.")
    return f"{name}: {len(labels)} classes, {time_a_picture(partial(load_detector(name).detect, min_score=0.9))}"
