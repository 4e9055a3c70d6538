"""What one picture tells a forklift: where its clamp has to go, or why that cannot be told."""

from __future__ import annotations

import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from robots.kinds.forklift.markers import find_markers
from robots.kinds.forklift.settings import CLEAR_M, BaleSettings
from robots.plugin import Message, Unfit, msg
from robots.plugin.vision import Box, Detector, load_detector

if TYPE_CHECKING:
    from robots.kinds.forklift.vision.point_cloud import PointCloud
    from robots.plugin import Picture
    from robots.plugin.vision import CameraSettings


@dataclass(frozen=True)
class BalePosition:
    """Where the middle of a bale is, or is to be."""

    ahead_m: float
    left_m: float
    up_m: float


def stack_tops(bales: Iterable[BalePosition], settings: BaleSettings) -> list[BalePosition]:
    """List the top bale of each stack of the front row, the leftmost first."""
    tops: list[BalePosition] = []
    for bale in sorted(bales, key=lambda bale: -bale.up_m):
        if not any(is_in_line(bale, top, settings) for top in tops):
            tops.append(bale)
    front_m = min((top.ahead_m for top in tops), default=0.0)
    return sorted((top for top in tops if top.ahead_m - front_m < settings.length_m / 2), key=lambda top: -top.left_m)


def is_in_line(one: BalePosition, other: BalePosition, settings: BaleSettings) -> bool:
    """Say whether one bale is above the other."""
    aside_m, behind_m = abs(one.left_m - other.left_m), abs(one.ahead_m - other.ahead_m)
    return aside_m < settings.width_m / 2 and behind_m < settings.length_m / 2


SIZE_SHARE = 0.3
"""The share by which a bale's face may be larger or smaller than the site file says."""
RANGE_SHARE = 0.15
"""The share by which the marker's distance, as its size gives it, may differ from its depth."""
CLUTTER_SHARE = 0.001
"""The share of the picture under which pixels in the clamp's way are taken for noise."""
ROOM_M = 0.15
"""How much must be free ahead of a bale and to its sides, for it to be lowered unasked."""
NO_DEPTH = msg("Its camera gives no depth there. Check that the lens is clean, and that depth is switched on.")


@dataclass(frozen=True)
class GraspPose:
    """What one picture gave: where the clamp has to go, or why that cannot be told."""

    found: BalePosition | Message
    fingerprints: frozenset[int]
    """Checksums of the colours, and of the depth that a position was found in.

    Either may freeze while the other goes on.
    """


@dataclass(frozen=True)
class FindGraspPose:
    """A `PictureReader` of where to take or put a bale. It knows only the site file and the robot's reported pose."""

    settings: BaleSettings
    camera: CameraSettings
    takes: bool
    """Whether a bale is to be taken, rather than put down."""
    pile: tuple[float, float] | None
    """Where the map puts the middle of the pile, ahead and to the left of the clamp. None at the truck."""
    worker: str = "bales"

    def __call__(self, picture: Picture) -> GraspPose:
        return _aim(picture, self.settings, self.camera, lambda c: self._unhindered(self._choose(picture, c), c))

    def _choose(self, picture: Picture, cloud: PointCloud) -> BalePosition:
        """Choose the bale to take, or the place for one. A stack is built up from the left before the next is begun."""
        settings = self.settings
        slots = [BalePosition(*self.pile, settings.height_m / 2)] if self.pile else self._truck_slots(picture, cloud)
        tops = stack_tops((bale for bale in self._bales(picture, cloud) if self._belongs(bale, slots)), settings)
        if self.takes:
            if not tops:
                raise Unfit(msg("It sees no bale there. Check the stack, and correct its count if it is empty."))
            return tops[0]
        if self.pile and tops:
            slots = [replace(top, up_m=slots[0].up_m) for top in tops]
        elif self.pile and not self._sees_into(slots[0], cloud):
            raise Unfit(NO_DEPTH)
        for slot in slots:
            below = next((top for top in tops if is_in_line(top, slot, settings)), None)
            if below is None:
                return slot
            if round((below.up_m - slot.up_m) / settings.height_m) + 1 < settings.layers:
                return replace(below, up_m=below.up_m + settings.height_m)
        raise Unfit(msg("It sees no room there: each stack is {layers} high.", layers=settings.layers))

    def _sees_into(self, spot: BalePosition, cloud: PointCloud) -> bool:
        """Say whether there is depth where a pile's first bale would be.

        Without it, an empty pile looks like a blind camera.
        """
        ahead_m, aside_m = spot.ahead_m - self.settings.length_m / 2, self.settings.width_m / 2
        return cloud.has_depth(
            (ahead_m, spot.left_m + aside_m, self.settings.height_m), (ahead_m, spot.left_m - aside_m, 0.0)
        )

    def _belongs(self, bale: BalePosition, slots: list[BalePosition]) -> bool:
        if not self.pile:
            return any(is_in_line(bale, slot, self.settings) for slot in slots)
        return max(abs(bale.ahead_m - self.pile[0]), abs(bale.left_m - self.pile[1])) < self.settings.pile_m / 2

    def _bales(self, picture: Picture, cloud: PointCloud) -> list[BalePosition]:
        from robots.kinds.forklift.vision.point_cloud import NoDepth

        settings, bales = self.settings, []
        farthest_m = 1.5 * (settings.mast.reach_m - float(cloud.eye[0]))
        for detection in self._detector().detect(picture.image, settings.min_score):
            if detection.label != settings.label:
                continue
            try:
                face = cloud.face(detection.box)
            except NoDepth:
                # To pass over a near one could be to clamp the bale below it.
                if detection.box.height > cloud.lens.fy * settings.height_m / farthest_m:
                    raise
                continue
            if face is None or abs(face.width_m / settings.width_m - 1) > SIZE_SHARE:
                continue
            if face.height_m >= (1 - SIZE_SHARE) * settings.height_m:
                # The box of a bale in a stack may take in some of the one above.
                up_m = face.up_m - max(0.0, face.height_m - settings.height_m) / 2
                up_m = up_m if face.top_m is None else face.top_m - settings.height_m / 2
                bales.append(BalePosition(*face.plane.behind(face.left_m, settings.length_m / 2), up_m))
        return bales

    def _detector(self) -> Detector:
        from robots.kinds.forklift.vision.colour_detector import ColourDetector

        return load_detector(self.settings.detector) if self.settings.detector else ColourDetector(self.settings.label)

    def _truck_slots(self, picture: Picture, cloud: PointCloud) -> list[BalePosition]:
        """Locate the truck's stacks. The marker's pose gives their bearing, and the depth their range and slant."""
        settings, truck, lens = self.settings, self.settings.truck, cloud.lens
        markers = find_markers(picture.image, truck.dictionary, truck.marker_m, (lens.fx, lens.fy, lens.cx, lens.cy))
        wanted = [marker for marker in markers if marker.number == truck.marker]
        if not wanted:
            reason = msg(
                "It sees no marker {number} on the truck. Check that the truck is there, and its marker in view.",
                number=truck.marker,
            )
            raise Unfit(reason)
        marker = min(wanted, key=lambda marker: marker.position_m[2])
        cols, rows = zip(*marker.corners, strict=True)
        if (surface := cloud.surface(Box(min(cols), min(rows), max(cols), max(rows)))) is None:
            raise Unfit(msg("It does not stand square to the truck's marker."))
        plane, sight = surface[0], marker.position_m @ cloud.axes
        ahead_m, left_m, _ = cloud.eye
        scale = float((plane.ahead_m + plane.slope * left_m - ahead_m) / (sight[0] - plane.slope * sight[1]))
        if abs(scale - 1) > RANGE_SHARE:
            reason = msg(
                "The truck's marker measures {seen:.2f} m, and the site file says {stated:g} m. Check `marker_m`.",
                seen=scale * truck.marker_m,
                stated=truck.marker_m,
            )
            raise Unfit(reason)
        _, left_m, up_m = map(float, cloud.eye + scale * sight)
        back_m, up_m = truck.inset_m + settings.length_m / 2, up_m + truck.marker_below_m + settings.height_m / 2
        return [BalePosition(*plane.behind(left_m, back_m, aside_m), up_m) for aside_m in settings.slots_m]

    def _unhindered(self, spot: BalePosition, cloud: PointCloud) -> BalePosition:
        """Return the position if the depth shows a clear way to it, with no person and no bale that was missed."""
        length_m, height_m = self.settings.length_m / 2, self.settings.height_m / 2
        right_m, left_m = (spot.left_m + way * (self.settings.width_m / 2 - CLEAR_M / 2) for way in (-1, 1))
        near_m, far_m = length_m + CLEAR_M, spot.ahead_m + length_m - CLEAR_M
        bottom_m, top_m = spot.up_m - height_m + CLEAR_M, spot.up_m + height_m + CLEAR_M
        face_m = spot.ahead_m - length_m - 2 * CLEAR_M if self.takes else far_m
        way = cloud.share_within((near_m, right_m, bottom_m), (face_m, left_m, top_m))
        above = cloud.share_within((near_m, right_m, top_m), (far_m, left_m, top_m + height_m))
        if way + above > CLUTTER_SHARE:
            raise Unfit(msg("Something is in the way of its clamp."))
        return spot


@dataclass(frozen=True)
class FindRoomBelow:
    """A `PictureReader` of whether the raised bale can come straight down.

    It goes by the depth, and needs no detector.
    """

    settings: BaleSettings
    camera: CameraSettings
    worker: str = "bales"

    def __call__(self, picture: Picture) -> GraspPose:
        return _aim(picture, self.settings, self.camera, self._lowered)

    def _lowered(self, cloud: PointCloud) -> BalePosition:
        settings = self.settings
        back_m, front_m, aside_m = -settings.length_m / 2, settings.length_m / 2 + ROOM_M, settings.width_m / 2 + ROOM_M
        # Rays below the camera's own height end on the floor, so a working camera has a depth for them.
        if not cloud.has_depth((front_m, aside_m, float(cloud.eye[2]) / 2), (front_m, -aside_m, 0.0)):
            raise Unfit(NO_DEPTH)
        underside_m = settings.mast.lift_m - settings.height_m / 2 - CLEAR_M
        if cloud.share_within((back_m, -aside_m, CLEAR_M), (front_m, aside_m, underside_m)) > CLUTTER_SHARE:
            raise Unfit(msg("Something is under it, or close by."))
        return BalePosition(0.0, 0.0, settings.carry_m)


def _aim(
    picture: Picture, settings: BaleSettings, camera: CameraSettings, find: Callable[[PointCloud], BalePosition]
) -> GraspPose:
    from robots.kinds.forklift.vision.point_cloud import NoDepth, PointCloud

    assert picture.lens is not None
    found: BalePosition | Message = NO_DEPTH
    if picture.depth_m is not None and picture.depth_m.shape == picture.image.size[::-1]:
        try:
            found = find(PointCloud(picture.depth_m, picture.lens, camera, settings.mast.clamp_m))
        except NoDepth:
            found = NO_DEPTH
        except Unfit as unfit:
            found = unfit.reasons[0]
    layers = [picture.image, picture.depth_m if isinstance(found, BalePosition) else None]
    return GraspPose(found, frozenset(zlib.crc32(layer.tobytes()) for layer in layers if layer is not None))
