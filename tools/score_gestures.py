"""Counts what gesture mode makes of photographs of hands.

    python tools/score_gestures.py PHOTOS [MODEL_FOLDER]

PHOTOS holds a folder of pictures for each sign, under any names. Without MODEL_FOLDER it uses the default model.
"""

import sys
from collections import Counter
from pathlib import Path

from PIL import Image

from backends.vision.detection import HandFinder
from backends.vision.hands import HandModel, load_hands
from robots.kinds.gestures.recognition import gestures_shown


def reading(finder: HandFinder, photo: Path) -> str:
    """Name the gesture that a photograph shows, or say why there is none."""
    with Image.open(photo) as image:
        shown = set(gestures_shown(finder.find(image)))
    if len(shown) == 1:
        return shown.pop() or "unknown"
    return "hands disagree" if shown else "no hand"


if __name__ == "__main__":
    photos, *folder = (Path(argument).absolute() for argument in sys.argv[1:])
    finder = load_hands(HandModel(*map(str, folder * 2)))
    for sign in sorted(path for path in photos.iterdir() if path.is_dir()):
        pictures = (path for path in sign.iterdir() if path.suffix.lower() in Image.registered_extensions())
        counts = Counter(reading(finder, path) for path in pictures)
        print(f"{sign.name}:", ", ".join(f"{count} {name}" for name, count in counts.most_common()))
