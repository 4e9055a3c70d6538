"""What a station does first: it takes over what its last run left behind."""

from agents.dispatch.dispatcher import Dispatcher
from agents.execution.carryover import orphans, unanswered_damage
from agents.execution.fleet import Fleet
from agents.jobs import JobState
from agents.journal_writer import STATION, JournalWriter
from console.station.broadcast import Broadcast, suspended_at_start
from robots.site.model import Site


def begin_shift(
    site: Site, fleet: Fleet, dispatcher: Dispatcher, journal_writer: JournalWriter, broadcast: Broadcast
) -> None:
    """Journal the start, and tell the consoles what the last run left behind."""
    journal_writer.write("started", STATION, f"the station of {site.name} started")
    if damage := unanswered_damage(journal_writer.journal):
        check = "Check for holds, outages and keep-outs from that time before you resume."
        broadcast.say("failure", f"Every robot starts on hold, because {damage.text}. {check}")
    for orphan in orphans(journal_writer.journal, site):
        broadcast.say("failure", f"{orphan.name} has left the site file, and is on record as {orphan.text}.")
    fleet.recover()
    dispatcher.follow_goals()
    if jobs := [job for job in fleet.board.open.values() if job.state is JobState.SUSPENDED]:
        broadcast.say("notice", str(suspended_at_start(jobs)))
    if held := [name for name, agent in fleet.agents.items() if agent.link.held and not agent.hazard]:
        broadcast.say("notice", f"On hold: {', '.join(held)}. Say “resume”, or give a new order.")
