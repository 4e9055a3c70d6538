"""The forms of the questions about the record, and of the requests for a view, in any language.

A form lists the classes of a language's `[questions]` table that a sentence has, in any order. `a|b` is either class,
and a final `?` allows a class without needing it. A sentence with a word of any other class does not have the form.
`robot`, `zone`, `place`, `period` and `moment` stand for a name or a time.
"""

from dataclasses import dataclass
from functools import cached_property

from agents.language.question import Deed, Subject, View

_WHOSE = "robot? robots? fleet? it? zone?"
_ASKED = f"what? show? mark? is? does? past? period? {_WHOSE}"
_RANKED = "who? most? least?"
_HABIT = "does|past|period|most|least|average"
_CUE = "what|show|mark|period|robot|alone"


@dataclass(frozen=True)
class Form:
    classes: str
    subject: Subject | None = None
    view: View | None = None
    deed: Deed | None = None

    @cached_property
    def needed(self) -> list[frozenset[str]]:
        return [frozenset(part.split("|")) for part in self.classes.split() if not part.endswith("?")]

    @cached_property
    def allowed(self) -> frozenset[str]:
        return frozenset(name for part in self.classes.split() for name in part.removesuffix("?").split("|"))


def _asks(subject: Subject, *forms: str) -> list[Form]:
    return [Form(f"{form} {_ASKED}", subject) for form in forms]


def _who(deed: Deed, classes: str) -> Form:
    return Form(f"who|when|why {classes} past? period? mark? been? {_WHOSE}", "author", deed=deed)


FORMS = (
    Form(f"replay show? what? happened? period|moment? {_WHOSE}", view="replay"),
    Form(f"show|alone|period figures period? {_WHOSE}", view="figures"),
    Form("show|alone handover", view="handover"),
    Form("handing_over handover? shift? late? is?", view="handover"),
    Form("show alerts", view="alerts"),
    Form("show|tail log robot|it tail?", view="log"),
    Form("show page robot|it", view="robot"),
    Form("show|alone map zone? robot|it?", view="map"),
    Form("show zone", view="map"),
    Form("who|what nearest place is? mark? robots?", "nearest"),
    Form("who|anyone at place is|mark robots?", "present"),
    Form("attention what? who? anyone? is? does? mark? robot? robots? zone? now?", "attention"),
    Form("long|when until|will|is done|free robot|it until? will? is? mark? job? does? take?", "eta"),
    Form("long will|until take robot|it mark? job?", "eta"),
    Form("eta robot|it what? is? mark? job?", "eta"),
    _who("closed", "closed place? area?"),
    _who("stopped", "stopped"),
    _who("resumed", "resumed"),
    _who("service", "service take? done?"),
    _who("acknowledged", "acknowledged alerts?"),
    _who("accepted", "accepted handover|shift?"),
    Form(f"past moment where|doing|battery|charge|busy|idle where? what? mark? period? {_WHOSE}", "whereabouts"),
    Form(f"where past robot|it mark? period? {_WHOSE}", "whereabouts"),
    *_asks("worse", "worse anyone? shift? than?"),
    *_asks(
        "hotspots",
        f"where stuck|wait|lose {_HABIT} most? average? many?",
        f"hotspots {_CUE}|where where? most? anyone?",
        f"who stuck {_HABIT} {_RANKED} wait? long? place?",
        f"who wait {_HABIT} {_RANKED} long? place?",
        "many|long stuck does|past|period many? long? place? wait?",
        "long wait robot|robots|it does|past|period place?",
        "long lose stuck|wait? place?",
    ),
    *_asks("recovery", f"recover long|average|many {_RANKED} long? average? take? why? failures? fail? place?"),
    *_asks(
        "job_time",
        f"job long|average|slow {_RANKED} long? average? slow? take? wait? done? place?",
        f"wait long|average average|{_CUE} place? {_RANKED}",
        "who slow average?",
    ),
    *_asks(
        "job_count",
        "many job|late|cancelled|done job? done? late? cancelled? fail? been? place? who? rate?",
        f"who job|late|done most|least {_RANKED} job? done? late? cancelled? fail? been? place?",
        f"job done|late|cancelled|period|rate|who anyone|what|show|mark|period {_RANKED} done? late? cancelled? rate?",
        f"throughput {_CUE} job?",
    ),
    *_asks(
        "failures",
        "many fail|failures been? place? who? why? where? job?",
        f"who|where fail {_HABIT} {_RANKED} average? place? job?",
        "why fail does|period|most|average|robots|job place?",
        "what fail most",
        f"who|where|why|most failures {_RANKED} why? where? place? been? average? happened?",
        "failures|fail period anyone? place? been? job?",
        "failures past|been|show anyone? place? been?",
        "failures anyone place",
    ),
    *_asks(
        "utilisation",
        f"utilisation {_CUE}|is|past {_RANKED} average? been? many? busy?",
        f"long|many busy|idle does|past|period {_RANKED} been?",
        "share busy|idle",
        f"who busy|idle most|least {_RANKED} been? long?",
        f"driven long|many|who {_RANKED} many? been?",
    ),
    *_asks(
        "charging",
        f"long|many charge does|past|period {_RANKED} many? long? place? average?",
        f"who charge most|least does|past|period {_RANKED} long?",
    ),
    *_asks("summary", "summary shift?", "what past period go"),
    *_asks("events", "happened moment? anyone? shift?", "log shift?", "doing past period|robot|it been?"),
)
"""The first that fits is taken."""
