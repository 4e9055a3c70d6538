"""A diagnosis as text: in brief for the conversation, and in full for its own screen."""

from collections.abc import Sequence

from console.protocol.events import Diagnosed
from console.tui.drawing.lines import ALARM, CAUTION, GOOD, QUIET, STRONG, Line, Span, line

LABEL_WIDTH = 11


def headline(found: Diagnosed) -> tuple[Span, ...]:
    causes = " and ".join(cause.replace("_", " ") for cause in (found.cause, *found.contributing))
    style = GOOD if found.cause == "none" else ALARM if found.live else CAUTION
    return (
        (f"Incident {found.incident}, {found.subject}: ", STRONG),
        ("no fault" if found.cause == "none" else causes, style),
        (f", {found.confidence:.0%} sure", ""),
    )


def brief_lines(found: Diagnosed, *, roomy: bool) -> list[Line]:
    """Word a diagnosis for the conversation. A live incident has its card and F8, so it takes few lines or none."""
    if found.live:
        brief = _section("Evidence", found.evidence[:1], wrap=False) + _section(
            "Past cases", found.past_cases[:1], wrap=False
        )
        return brief * roomy
    lines = _section("Evidence", found.evidence[: 3 if roomy else 1], wrap=roomy)
    lines += _section("Past cases", found.past_cases, wrap=roomy)
    if roomy:
        lines = _section("Diagnosis", [found.summary]) + lines + _section("Reasoning", found.reasoning[:3], wrap=False)
    return (
        lines + _section("Actions", _attempts(found), wrap=roomy) + _section("Why", [found.justification], wrap=roomy)
    )


def full_sections(found: Diagnosed, cameras: Sequence[str] = ()) -> list[list[Line]]:
    """Word a diagnosis for the incident screen, as paragraphs."""
    sections = [
        _section("Diagnosis", [found.summary]),
        _section("Evidence", found.evidence),
        _section("Cameras", cameras),
        _section("Past cases", found.past_cases),
        _section("Reasoning", found.reasoning),
        _section("Actions", _attempts(found)),
        _section("Why", [found.justification]),
        _section("Notes", found.notices, QUIET),
    ]
    return [[Line(headline(found))], *filter(None, sections)]


def _attempts(found: Diagnosed) -> list[str]:
    return [f"if that fails: {attempt}" if number else attempt for number, attempt in enumerate(found.actions)]


def _section(label: str, texts: Sequence[str], style: str = "", *, wrap: bool = True) -> list[Line]:
    return [
        line(text, style, lead=f"{'' if number else label:<{LABEL_WIDTH}}", wrap=wrap)
        for number, text in enumerate(filter(None, texts))
    ]
