"""Every operation on the memory, as JSON in and JSON out, so that it works across the station's socket."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from agents.incidents.analysis import CAUSES
from agents.incidents.archivist.archivist import Archivist
from agents.incidents.archivist.query import Query
from agents.incidents.findings import Recall
from agents.incidents.phrases import Phrases
from agents.incidents.preferences import described
from agents.incidents.wording import clipped, listed, treatment
from backends.errors import InputError
from memory.cases import Case, Selection
from memory.exchange import export_cases, read_cases
from memory.preferences import Preference
from memory.store import StoreError
from robots.core.action import Action
from robots.core.text import did_you_mean, plain
from robots.loader.plugins import kind_names, load_kind
from robots.skills.person_steps import PERSON_STEPS

Json = dict[str, Any]
MemoryCall = Callable[[str, Json], Json]
_MEMORY = "memory"
_MOST_NESTED = 100
_LATEST_S = 32_503_680_000
_CASE, _QUERY, _RECALL = TypeAdapter(Case), TypeAdapter(Query), TypeAdapter(Recall)
Text = Annotated[str, Field(max_length=1000)]


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    operator: Text = "operator"
    id: Text = ""
    text: Text = ""
    cause: Text = ""
    robot: Text = ""
    remedy: Text = ""
    remark: Text | None = None
    rating: int | None = Field(None, ge=1, le=5)
    limit: int = Field(20, ge=1, le=500)
    offset: int = Field(0, ge=0, lt=2**31)
    retired: bool = False
    restore: bool = False
    overwrite: bool = False
    path: str = Field("", max_length=4096, pattern=r"^(/[^\x00]*)?$")
    query: Query | None = None


@dataclass(frozen=True)
class Operations:
    """Runs the operations of `watchfloor memory` on an Archivist."""

    archivist: Archivist
    phrases: Callable[[], Phrases]
    prefer: Callable[[str, str], str | None]

    def call(self, operation: str, arguments: Mapping[str, object]) -> Json:
        """Check the arguments, and run the named operation. Raises `InputError`."""
        operations: Mapping[str, Callable[[_Arguments], Json]] = {
            "recall": self._recall,
            "search": self._search,
            "list": self._list,
            "show": lambda given: {"case": _shown(self._case(given.id))},
            "correct": self._correct,
            "retire": self._retire,
            "prefer": self._prefer,
            "preferences": lambda given: {"preferences": list(map(_rule, self.archivist.standing()))},
            "export": self._export,
            "import": self._import,
            "embed": lambda given: {"waiting": self.archivist.embed_more(), "notices": list(self.archivist.warm())},
        }
        if operation not in operations:
            raise InputError(_MEMORY, "", f"there is no operation `{operation}`", did_you_mean(operation, operations))
        try:
            given = _Arguments.model_validate(arguments)
        except ValidationError as failure:
            error = failure.errors(include_input=False)[0]
            raise InputError(f"{_MEMORY} {operation}", ".".join(map(str, error["loc"])), error["msg"].lower()) from None
        try:
            return operations[operation](given)
        except StoreError as error:
            raise InputError(_MEMORY, operation, f"the database failed ({error})", "Check its disk.") from None

    def _recall(self, given: _Arguments) -> Json:
        if given.query is None:
            raise InputError(_MEMORY, "query", "it is missing")
        return dict(_RECALL.dump_python(self.archivist.recall(given.query), mode="json"))

    def _search(self, given: _Arguments) -> Json:
        if not given.text.strip():
            raise InputError(_MEMORY, "text", "there is nothing to search for", "Give a few words.")
        found = self.archivist.search(plain(given.text), self._selection(given), given.limit)
        return {
            "cases": [_shown(case) | {"score": score} for case, score in found],
            "notices": list(self.archivist.warm()),
        }

    def _list(self, given: _Arguments) -> Json:
        cases, chosen = self.archivist.cases, self._selection(given)
        return {
            "cases": list(map(_shown, cases.newest(chosen, given.limit, given.offset))),
            "total": cases.count(chosen),
        }

    def _correct(self, given: _Arguments) -> Json:
        case, operator = self._case(given.id), plain(given.operator)
        changes: Json = {} if given.rating is None else {"rating": given.rating}
        if given.remark is not None:
            changes["remark"] = clipped(plain(given.remark), 1000)
        if given.cause:
            changes |= {"cause": self._cause(given.cause), "cause_by": operator}
        if given.remedy.strip():
            changes |= {"remedy": self._remedy(given.remedy, case), "remedy_by": operator}
        if not changes:
            raise InputError(
                _MEMORY, case.id, "nothing to correct was given", "Give a cause, remedy, remark or rating."
            )
        return {"case": _shown(self.archivist.amend(case.id, **changes))}

    def _retire(self, given: _Arguments) -> Json:
        rules = [rule for rule in self.archivist.preferences.all() if rule.id.startswith(_prefix(given.id))]
        if len(rules) == 1 and not self.archivist.cases.starting_with(_prefix(given.id)):
            self.archivist.preferences.put(rule := replace(rules[0], retired=not given.restore))
            self.archivist.preferences_changed()
            return {"preference": _rule(rule)}
        return {"case": _shown(self.archivist.amend(self._case(given.id, len(rules)).id, retired=not given.restore))}

    def _prefer(self, given: _Arguments) -> Json:
        reply = self.prefer(given.text, plain(given.operator))
        if reply is None:
            examples = (
                "Say it like “no announcements in the lobby”, “never reset the controllers” or “prefer teleoperation”."
            )
            raise InputError(_MEMORY, f"“{clipped(given.text, 60)}”", "that is not a preference I can keep", examples)
        if reply.startswith("Not kept: "):
            raise InputError(_MEMORY, f"“{clipped(given.text, 60)}”", reply.removeprefix("Not kept: "))
        return {"text": reply, "preferences": list(map(_rule, self.archivist.standing()))}

    def _export(self, given: _Arguments) -> Json:
        return {
            "path": given.path,
            "exported": export_cases(self.archivist.store, _path(given), overwrite=given.overwrite),
        }

    def _import(self, given: _Arguments) -> Json:
        cases = read_cases(self.archivist.store, _path(given), _accepted)
        added, updated = self.archivist.merge(cases)
        return {"path": given.path, "added": added, "updated": updated, "unchanged": len(cases) - added - updated}

    def _selection(self, given: _Arguments) -> Selection:
        return Selection(given.cause and self._cause(given.cause), given.robot, given.retired)

    def _cause(self, words: str) -> str:
        if cause := words.lower() if words.lower() in CAUSES else self.phrases().cause_in(words):
            return cause
        raise InputError(_MEMORY, "cause", f"there is no cause `{words}`", did_you_mean(words, CAUSES))

    def _remedy(self, words: str, case: Case) -> tuple[Action, ...]:
        """Read a remedy, and check it against the robot's kind if that kind is installed here."""
        remedy = self.phrases().remedy_in(words, case.robot)
        if case.kind in kind_names():
            kind = load_kind(case.kind)
            skills = [skill.name for skill in (*kind.skills, *PERSON_STEPS)]
            if lacking := [action.skill for action in remedy if action.skill not in skills]:
                mends = listed((name for name in skills if name in self.phrases().recovery_skills), ", ")
                cause = f"{case.robot} is of the kind `{kind.name}`, which cannot {listed(lacking, ' or ')}"
                raise InputError(_MEMORY, "remedy", cause, f"Name one of {mends}; or describe a person's job.")
        return remedy

    def _case(self, name: str, rivals: int = 0) -> Case:
        found = self.archivist.cases.starting_with(_prefix(name))
        if len(found) + rivals > 1:
            raise InputError(_MEMORY, name, "several ids begin like that", "Give more of the id.")
        if not found:
            raise InputError(_MEMORY, name, "there is no such case", "See `watchfloor memory list`.")
        return found[0]


@dataclass(frozen=True)
class RemoteArchivist:
    """Recalls from a memory that another process may hold."""

    call: MemoryCall

    def recall(self, query: Query) -> Recall:
        return _RECALL.validate_python(self.call("recall", {"query": _QUERY.dump_python(query, mode="json")}))


def _prefix(name: str) -> str:
    if len(name.strip()) < 4:
        raise InputError(_MEMORY, name, "an id has at least four characters", "See `watchfloor memory list`.")
    return name.strip().lower()


def _path(given: _Arguments) -> Path:
    if not given.path:
        raise InputError(_MEMORY, "path", "it is missing")
    return Path(given.path)


def _shown(case: Case) -> Json:
    """Return a case as JSON. Its `fix` is what an operator named, or else what recovered the robot."""
    fix = case.remedy or next((tried.actions for tried in case.attempts if tried.recovered), ())
    return {**_CASE.dump_python(case, mode="json"), "fix": list(treatment(fix))}


def _rule(preference: Preference) -> Json:
    return {**vars(preference), "skills": list(preference.skills), "meaning": str(described(preference))}


def _accepted(case: Case) -> Case:
    if not re.fullmatch(r"[0-9a-f]{12}", case.id):
        raise ValueError("its id is not twelve hexadecimal digits")
    if strange := {case.cause, case.diagnosed, *case.contributing} - set(CAUSES):
        raise ValueError(f"there is no cause `{clipped(min(strange), 40)}`")
    if not all(0 <= at_s <= _LATEST_S for at_s in (case.at_s, case.changed_s, case.corrected_s or 0)):
        raise ValueError("a time is not in seconds since 1970")
    if case.rating is not None and not 1 <= case.rating <= 5:
        raise ValueError("a rating runs from 1 to 5")
    for action in (*case.remedy, *(action for tried in case.attempts for action in tried.actions)):
        written = json.dumps(action.args, ensure_ascii=False, allow_nan=False).encode()
        if written.count(b"[") + written.count(b"{") > _MOST_NESTED:
            raise ValueError("the arguments of an action are nested too deeply")
    return case
