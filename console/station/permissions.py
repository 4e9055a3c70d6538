"""Which requests a console may make, by who it is and by the state of the station."""

from functools import partial

from console.protocol import jobs, requests, site_edits, trials
from console.protocol.events import Event, MemoryReply, Said
from console.protocol.figures import ReadFigure
from console.protocol.pool import PoolRequest
from console.protocol.records import RecordsRequest
from console.protocol.replay import ReplayRequest
from console.protocol.requests import Request
from console.protocol.robot_page import WatchRobot
from console.station.handlers.records import GUEST_WRITES

MAX_SENTENCE = 2000


def refusal_of(request: Request, now_s: float, *, readonly: bool, guest: bool, shutting_down: bool) -> Event | None:
    """Return the reply that refuses a request, if the console may not make it now.

    A read-only console may make only the requests that are named here.
    """
    refused = partial(Said, now_s, "refusal")
    match request:
        case requests.WatchTree() | WatchRobot() | requests.Present() | site_edits.CompareSite() | ReadFigure():
            return None
        case _ if isinstance(request, RecordsRequest | jobs.JobsCall):
            return None  # Their handlers refuse with an event of their own.
        case _ if shutting_down:
            return refused("The station is shutting down, and takes nothing but a stop.")
        case requests.MemoryCall(number, "export") if guest:
            return MemoryReply(number, error=("memory", "", GUEST_WRITES, ""))
        case trials.SaveBatch() if guest:
            return trials.BatchNotice(GUEST_WRITES, failed=True)
        case requests.MemoryCall(_, "search" | "list" | "show" | "preferences"):
            return None
        case _ if isinstance(request, requests.SignIn | PoolRequest | trials.TrialRequest | ReplayRequest):
            return None
        case requests.MemoryCall(number) if readonly:
            return MemoryReply(number, error=("memory", "", "This console is read-only", ""))
        case _ if readonly:
            return refused("This console is read-only: it can watch and stop, and nothing else.")
        case requests.Say(text) if len(text) > MAX_SENTENCE:
            return refused(f"That has {len(text):,} characters; a sentence has at most {MAX_SENTENCE:,}.")
    return None
