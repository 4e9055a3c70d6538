"""The public interface for a kind that reads pictures: camera streams, detectors, people and hands."""

from backends.vision.detection import PERSON, Box, Detection, Detector, Hand, VisionUnavailable
from backends.vision.hands import HandModel, fetch_hands, load_hands, locate_hands
from backends.vision.models import load_detector, locate
from robots.core.inference_workers import VisionModel
from robots.perception.models import detector_model, time_a_picture
from robots.perception.people import FindPeople, PeopleInView
from robots.perception.tracking.identity import TargetIdentity
from robots.perception.tracking.skill import track_person
from robots.perception.tracking.tracker import TRUSTED_S, PersonTrack, PersonTracker, relative
from robots.site.settings import CameraSettings
from robots.site.table import ModelName
from robots.skills.camera_feed import REMEMBERED_PICTURES, PictureReader, PictureStream, Seen

__all__ = [
    "PERSON",
    "REMEMBERED_PICTURES",
    "TRUSTED_S",
    "Box",
    "CameraSettings",
    "Detection",
    "Detector",
    "FindPeople",
    "Hand",
    "HandModel",
    "ModelName",
    "PeopleInView",
    "PersonTrack",
    "PersonTracker",
    "PictureReader",
    "PictureStream",
    "Seen",
    "TargetIdentity",
    "VisionModel",
    "VisionUnavailable",
    "detector_model",
    "fetch_hands",
    "load_detector",
    "load_hands",
    "locate",
    "locate_hands",
    "relative",
    "time_a_picture",
    "track_person",
]
