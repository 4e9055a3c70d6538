"""Words about an incident, as the parser hands them to the Supervisor."""

from functools import cache

from agents.incidents.phrases import IncidentTalk
from agents.language.meaning import DialogueContext
from agents.language.parser.builtin import Understanding
from console.protocol.home import DEMO_SITE
from robots.loader.site import load_site


@cache
def _understanding():
    return Understanding(load_site(DEMO_SITE))


def talk_of(text):
    return IncidentTalk(text, _understanding().read(text, DialogueContext({})).incident_talk)
