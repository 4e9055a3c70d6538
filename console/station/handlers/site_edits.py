"""Turns a console's request to edit the site into an edit of its file, and decides how much of that needs no yes.

To add or rename a place moves nothing. Neither does it to move or remove one that no open job names and that is no
charger or parking. All else takes the way of any change to the file: at once if it is stricter, and else by a card.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from agents.dialogue.session import DialogueSession
from agents.dispatch.job_review import places_of
from agents.execution.fleet import Fleet
from agents.language.meaning import Meaning, ReviewSiteFile, SavePlace
from console.protocol import site_edits as asked
from console.protocol.events import Said
from console.protocol.home import DEMO_SITE
from console.station.handlers.records import Requester
from console.station.site_reading import FileEdit
from console.station.site_watch import AskedEdit
from console.station.station import Station
from console.station.understanding import is_a_stop
from grids.frame import Position
from grids.grid import Cell
from robots.core.text import did_you_mean, plain
from robots.site.model import Site
from robots.site.zone import Zone

MOST_NAME = 40
DEMO_IS_FIXED = "The demo's site file is part of Watchfloor, and is not edited. Make your own with `watchfloor init`."


class EditRefused(Exception):
    """An edit cannot be made. The text says why, for its operator."""


class SiteRequests:
    """Answers one console. Only the station's loop calls it."""

    def __init__(self, station: Station, session: Requester, dialogue: DialogueSession) -> None:
        self._station, self._session, self._dialogue = station, session, dialogue

    def handle(self, request: asked.SiteRequest) -> None:
        station, watch = self._station, self._station.site_watch
        if isinstance(request, asked.CompareSite):
            watch.compare(self._session.emit)
        elif isinstance(request, asked.ReviewSite):
            watch.compare(self._review)
        elif self._session.guest:
            self._reply("refusal", "Only the station's own account can have it write the site file.")
        else:
            try:
                self._check_name(request)
                edit = file_edit(request, station.site, station.fleet)
            except EditRefused as refusal:
                self._reply("refusal", str(refusal))
                return
            watch.edit(AskedEdit(edit, self._session.operator, self._reply, self._show))

    def said(self, meaning: Meaning | None) -> None:
        """Carry out a sentence that means one of these requests."""
        if isinstance(meaning, ReviewSiteFile):
            self.handle(asked.ReviewSite())
        elif isinstance(meaning, SavePlace) and (robot := self._station.site.robots.get(meaning.robot)):
            self.handle(asked.AddPlace(robot.zone.name, meaning.name, robot=robot.id))

    def _review(self, status: asked.SiteStatus) -> None:
        if (card := self._station.site_watch.review()) is not None:
            self._show(card)
            return
        restart = f" These wait for a restart: {'; '.join(status.after_restart)}." * bool(status.after_restart)
        self._reply("answer", f"No change of the site file waits for a yes.{restart} {status.error}".strip())

    def _check_name(self, request: asked.SiteEdit) -> None:
        """Refuse a name by which no order could reach its place."""
        if isinstance(request, asked.AddPlace | asked.RenamePlace):
            name = _name(request.name if isinstance(request, asked.AddPlace) else request.new_name)
            if is_a_stop(self._station.services.understanding, name):
                raise EditRefused(f"An order that names “{name}” would be a stop. Choose another name.")
            for robot in self._station.site.robots.values():
                if name.casefold() in map(str.casefold, (robot.id, *robot.aliases)):
                    raise EditRefused(f"“{name}” names the robot {robot.id}. Choose another name.")

    def _show(self, card: int) -> None:
        self._dialogue.cards.show(card, self._station.clock.now(), asked=False)

    def _reply(self, kind: str, text: str) -> None:
        self._session.emit(Said(self._station.clock.now(), kind, text))


def file_edit(request: asked.SiteEdit, site: Site, fleet: Fleet) -> FileEdit:
    """Check what only the running station knows. The loader checks the rest. Raises `EditRefused`."""
    if site.path == DEMO_SITE:
        raise EditRefused(DEMO_IS_FIXED)
    if (zone := site.zones.get(request.zone)) is None or zone.layout:
        raise EditRefused(f"There is no zone “{_name(request.zone)}” with a map.")
    if any(isinstance(value, float) and not math.isfinite(value) for value in vars(request).values()):
        raise EditRefused("A heading, a width and a speed must be numbers.")
    edit = partial(FileEdit, zone.name)
    match request:
        case asked.AddPlace(_, name, _, _, _, use):
            name, (position, heading_deg) = _name(name), _pose(request, zone, fleet)
            title = f"add {name} at {_cell(position)}" + f" as {use}" * bool(use)
            # The file may have dropped a place that the station still has.
            own = _if_unused(name, zone, fleet) if name in zone.places else partial(_as_edited, name)
            return edit(title, lambda file: file.add_place(name, position, heading_deg, use), own)
        case asked.MovePlace(_, name):
            name, (position, heading_deg) = _place(name, zone), _pose(request, zone, fleet)
            title, own = f"move {name} to {_cell(position)}", _if_unused(name, zone, fleet)
            return edit(title, lambda file: file.move_place(name, position, heading_deg), own)
        case asked.RenamePlace(_, name, new_name):
            name, new_name = _place(name, zone), _name(new_name)
            own = partial(_renamed, name, new_name)
            return edit(f"rename {name} to {new_name}", lambda file: file.rename_place(name, new_name), own)
        case asked.RemovePlace(_, name):
            name = _place(name, zone)
            return edit(f"remove {name}", lambda file: file.remove_place(name), _if_unused(name, zone, fleet))
        case asked.SetPlaceUse(_, name, use):
            name = _place(name, zone)
            what = {"charger": "a charger", "parking": "parking", None: "a plain place"}[use]
            return edit(f"make {name} {what}", lambda file: file.set_use(name, use))
        case asked.MarkOneWay(_, start, end, width_m):
            terms = {} if width_m is None else {"width_m": width_m}
            title = f"one-way from {_on_map(start, zone)} to {_on_map(end, zone)}"
            return edit(title, lambda file: file.add_stretch("one_way", start, end, **terms))
        case asked.MarkSlow(_, start, end, speed_m_s):
            title = f"{speed_m_s:g} m/s from {_on_map(start, zone)} to {_on_map(end, zone)}"
            return edit(title, lambda file: file.add_stretch("slow", start, end, speed_m_s=speed_m_s))
        case asked.RemoveStretch(_, cell, kind):
            title = f"remove the stretch at {_on_map(cell, zone)}"
            return edit(title, lambda file: file.remove_stretches(cell, (kind,) if kind else ("one_way", "slow")))


def _pose(request: asked.AddPlace | asked.MovePlace, zone: Zone, fleet: Fleet) -> tuple[Position, float | None]:
    if request.cell is not None:
        _on_map(request.cell, zone)
        return request.cell, request.heading_deg
    agent = fleet.agents.get(request.robot or "")
    if agent is None or agent.robot.zone.name != zone.name:
        raise EditRefused(f"Give a cell, or a robot that is in {zone.name}.")
    scene = agent.scene()
    if not scene.fresh or scene.state.position is None:
        raise EditRefused(f"Where {agent.robot.id} stands is not known now.")
    if scene.state.moving:
        raise EditRefused(f"{agent.robot.id} is moving. Let it come to rest first.")
    return scene.state.position, scene.state.heading_deg if request.heading_deg is None else request.heading_deg


def _if_unused(name: str, zone: Zone, fleet: Fleet) -> Callable[[Zone, Zone], Zone]:
    jobs = (job for job in fleet.board.open.values() if job.zone == zone.name)
    robots = {key: agent.robot for key, agent in fleet.agents.items()}
    is_named = any(
        job.edition or name in places_of(job, robots[r]) for job in jobs for r in job.robots[:1] if r in robots
    )
    return (lambda running, edited: running) if is_named else partial(_as_edited, name)


def _as_edited(name: str, running: Zone, edited: Zone) -> Zone:
    """Take one place from the edited file, unless robots are sent there unasked or its floor is not yet open."""
    place = edited.places.get(name)
    is_elsewhere = place is not None and not (running.grid.is_free(place.cell) and running.graph == edited.graph)
    if is_elsewhere or name in (*running.chargers, *running.parking):
        return running
    places = {**running.places, name: place}
    return replace(running, places={key: own for key, own in places.items() if own})


def _renamed(name: str, new_name: str, running: Zone, edited: Zone) -> Zone:
    """Rename the place as it runs, which the file may have moved without a yes."""
    if new_name in running.places or name not in running.places:
        return running
    places = [replace(place, name=new_name) if place.name == name else place for place in running.places.values()]
    chargers, parking = (
        tuple(new_name if n == name else n for n in own) for own in (running.chargers, running.parking)
    )
    return replace(running, places={place.name: place for place in places}, chargers=chargers, parking=parking)


def _name(text: str) -> str:
    name = " ".join(plain(text[: 10 * MOST_NAME]).split())
    if not 0 < len(name) <= MOST_NAME:
        raise EditRefused(f"A name has 1 to {MOST_NAME} characters.")
    return name


def _place(text: str, zone: Zone) -> str:
    name = _name(text)
    for place in zone.places.values():
        if name.casefold() in map(str.casefold, (place.name, *place.aliases)):
            return place.name
    raise EditRefused(f"{zone.name} has no place “{name}”. {did_you_mean(name, zone.places)}".strip())


def _on_map(cell: Cell, zone: Zone) -> str:
    if not zone.grid.holds(cell):
        raise EditRefused(f"({cell[0]},{cell[1]}) is off the map.")
    return _cell(cell)


def _cell(position: Position) -> str:
    return f"({position[0]:.0f},{position[1]:.0f})"
