"""Describes a station's site to a console, when that attaches and whenever the site changes."""

from agents.language.parser.goals import examples
from console.protocol.events import Welcome
from console.station.station import Station
from console.station.transcripts import voice_view
from console.station.views import skill_views
from console.station.zone_views import zone_view
from memory.store import StoreError
from robots.sim.faults import injectable_faults


def welcome(station: Station, operator: str, *, readonly: bool) -> Welcome:
    site = station.site
    return Welcome(
        site=site.name,
        operator=operator,
        readonly=readonly,
        models=station.models.names(),
        zones=tuple(map(zone_view, site.zones.values())),
        skills=skill_views(site),
        vocabulary=station.services.understanding.vocabulary(),
        faults={name: fault.title for name, fault in injectable_faults().items()},
        earlier_prompts=_earlier_prompts(station, operator),
        voice=voice_view(site),
        goal_examples=tuple(map(str, examples(site))),
        timezone=str(site.timezone or ""),
    )


def _earlier_prompts(station: Station, operator: str) -> tuple[str, ...]:
    try:
        return tuple(station.journal_writer.journal.prompts_of(operator))
    except StoreError:  # A console must attach, to watch and to stop, also when the store has failed.
        return ()
