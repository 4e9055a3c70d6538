"""Jobs as lines of a table: number, priority, what, who has it or why nobody does, and the expected end."""

from collections.abc import Sequence
from functools import lru_cache

from rich.cells import cell_len

from console.protocol.jobs import JobView
from console.tui.drawing.lines import CAUTION, QUIET, STRONG, Line, Span, column, name_column

_MARKS = {"high": ("!", STRONG), "normal": (" ", ""), "low": ("↓", QUIET)}
_NEED_A_PERSON = ("suspended", "proposed", "failed")
_WIDEST_WHO, _WIDEST_TITLE, _READABLE_TITLE, _LEAST_TITLE = 16, 60, 15, 8


def job_lines(jobs: Sequence[JobView], width: int, *, with_robot: bool = True) -> list[Line]:
    """Make a line for each job, with columns that line up. In a narrow pane the title gives way, then the end."""
    if not jobs:
        return []
    whos = [_who(job, with_robot=with_robot) for job in jobs]
    number_width = max(len(f"#{job.id}") for job in jobs)
    who_width = min(_WIDEST_WHO, max(cell_len(text) for text, _ in whos))
    end_width = len(" ~00:00") * any(job.ends for job in jobs)
    room = width - number_width - len(" ! ") - 1 - who_width - end_width
    longest = max(cell_len(job.route or job.title) for job in jobs)
    if room < min(longest, _READABLE_TITLE):
        room, end_width = room + end_width, 0
    title_width = max(_LEAST_TITLE, min(room, _WIDEST_TITLE, longest))
    widths = number_width, title_width, who_width, end_width
    return [
        _line(
            job.id,
            job.priority,
            job.route or job.title,
            who,
            job.ends * bool(end_width),
            _notes(job, who[0] if with_robot else job.robot, room - title_width - 1),
            widths,
        )
        for job, who in zip(jobs, whos, strict=True)
    ]


def _who(job: JobView, *, with_robot: bool) -> Span:
    """Name the robot of a running job, the start of a scheduled one, and the state of any other."""
    if job.state == "running" and job.robot and with_robot:
        return job.robot, ""
    if job.state == "waiting" and job.starts:
        return f"at {job.starts[-len('12-31 23:59') :].strip()}", QUIET
    return job.state, CAUTION if job.state in _NEED_A_PERSON else QUIET


def _notes(job: JobView, known_robot: str | None, width: int) -> str:
    """Join as many of a job's notes as fit whole."""
    notes = [job.robot if job.robot != known_robot else None, "load aboard" * job.load_aboard]
    shown = [*filter(None, [*notes, f"every {job.period}" * bool(job.every_s), job.ref])]
    while shown and cell_len(" · ".join(shown)) > width:
        shown.pop()
    return " · ".join(shown)


@lru_cache(maxsize=1024)
def _line(number: int, priority: str, title: str, who: Span, ends: str, notes: str, widths: tuple[int, ...]) -> Line:
    number_width, title_width, who_width, end_width = widths
    spans = [(f"#{number}".ljust(number_width + 1), QUIET), _MARKS[priority], (f" {_cut(title, title_width)} ", "")]
    spans += [(column(who[0], who_width), who[1]), ((f" ~{ends}" * bool(ends)).ljust(end_width), QUIET)]
    return Line((*spans, (f" {notes}" * bool(notes), QUIET)), wrap=False)


def _cut(title: str, width: int) -> str:
    """Fit a title to a width. Of a trip's two places, both keep their share."""
    start, arrow, end = title.partition(" → ")
    if not arrow or cell_len(title) <= width:
        return column(title, width)
    first = min(cell_len(start), max((width - 1) // 2, width - 1 - cell_len(end)))
    return f"{name_column(start, first)}→{name_column(end, width - 1 - first)}"
