"""Reads the pattern files, whose notation the README gives. Run it on files to check them and to see samples."""

import random
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from agents.language.parser.labels import INTENTS, LINKS, MOODS, ROLES

FOLDER = Path(__file__).with_name("patterns")
MACROS = "macros.txt"
_BASIC_FILES = ("travel", "work", "talk", "commands", "questions", "near_misses")
"""They hold the commonest wordings."""
_MARK = re.compile(r"\[\[[^]]*]]|\{[^}]*}|:[a-z_*]+>|[(|)<]")


@dataclass(frozen=True)
class Begin:
    """The start of a clause. With no intent, the clause before goes on."""

    intent: str
    link: str = "next"
    mood: str = "do"


@dataclass(frozen=True)
class Slot:
    name: str
    role: str


@dataclass(frozen=True)
class Group:
    """One of several runs, whose words take the role if there is one."""

    options: tuple[tuple["Node", ...], ...]
    role: str = ""


Node = str | Begin | Slot | Group
Piece = Begin | tuple[str, str]
"""The start of a clause, or text with its role."""
Filler = Callable[[str, str], list[Piece]]
"""Gives the text for a slot that no macro defines, from its name and its role."""


@dataclass(frozen=True)
class Pattern:
    begin: Begin
    body: Group
    is_verb_phrase: bool
    source: str
    text: str

    @property
    def size(self) -> int:
        return len(self.text)

    @property
    def is_basic(self) -> bool:
        return self.source.partition("/")[2].partition(".")[0] in _BASIC_FILES

    @property
    def has_clauses(self) -> bool:
        return "[[" in self.text


def parse(text: str) -> Group:
    """Raise `ValueError` for a fault in the notation."""
    stack: list[tuple[str, list[list[Node]]]] = [("", [[]])]
    at = 0
    for mark in _MARK.finditer(text):
        run, found = stack[-1][1][-1], mark[0]
        run += filter(None, [text[at : mark.start()]])
        at = mark.end()
        if found in "(<":
            stack.append((found, [[]]))
        elif found == "|":
            stack[-1][1].append([])
        elif found.startswith("[["):
            run.append(_begin(found.strip("[]")))
        elif found.startswith("{"):
            name, _, role = found.strip("{}").partition(":")
            run.append(Slot(name, _role(role)))
        else:
            opened, options = stack.pop()
            if opened != ("(" if found == ")" else "<"):
                raise ValueError(f"`{found}` closes nothing")
            stack[-1][1][-1].append(Group(tuple(map(tuple, options)), _role(found.strip(":>)"))))
    if stack[1:]:
        raise ValueError(f"`{stack[-1][0]}` is not closed")
    stack[0][1][-1] += filter(None, [text[at:]])
    return Group(tuple(map(tuple, stack[0][1])))


def _begin(words: str) -> Begin:
    intent, *rest = words.split()
    if intent not in INTENTS or not set(rest) <= {*LINKS, *MOODS}:
        raise ValueError(f"`{words}` is no intent with a link and a mood")
    return Begin(intent, next((w for w in rest if w in LINKS), "next"), next((w for w in rest if w in MOODS), "do"))


def _role(name: str) -> str:
    if name not in (*ROLES, "*", ""):
        raise ValueError(f"there is no role `{name}`")
    return name


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in enumerate(map(str.strip, path.read_text().splitlines()), 1):
        if line and not line.startswith("# "):
            yield f"{path.parent.name}/{path.name}:{number}", line


def read_patterns(path: Path) -> list[Pattern]:
    patterns, begin = [], Begin("remark")
    for source, line in _lines(path):
        try:
            if line.startswith("## "):
                begin = _begin(line[3:])
            else:
                body = parse(line.removeprefix("~").strip())
                patterns.append(Pattern(begin, body, line.startswith("~"), source, line))
        except ValueError as error:
            raise SystemExit(f"{source}: {error}") from None
    return patterns


def read_macros(language: str) -> dict[str, Group]:
    """Read the lines `NAME = a | b`. Further lines for a name add to its options."""
    options: dict[str, tuple[tuple[Node, ...], ...]] = {}
    for source, line in _lines(FOLDER / language / MACROS):
        name, _, body = line.partition(" = ")
        try:
            options[name] = options.get(name, ()) + parse(body.replace(" | ", "|")).options
        except ValueError as error:
            raise SystemExit(f"{source}: {error}") from None
    return {name: Group(each) for name, each in options.items()}


def pattern_files(language: str) -> list[Path]:
    return [path for path in sorted((FOLDER / language).glob("*.txt")) if path.name != MACROS]


def expand(
    group: Group, macros: Mapping[str, Group], fill: Filler, dice: random.Random, role: str = "none", passed: str = ""
) -> list[Piece]:
    """Choose one reading of a pattern. `passed` is the role that `*` stands for."""
    role = (passed if group.role == "*" else group.role) or role
    pieces: list[Piece] = []
    for node in dice.choice(group.options):
        if isinstance(node, str):
            pieces.append((node, role))
        elif isinstance(node, Begin):
            pieces.append(node)
        elif isinstance(node, Group):
            pieces += expand(node, macros, fill, dice, role, passed)
        else:
            given = passed if node.role == "*" else node.role
            is_macro = node.name in macros
            pieces += (
                expand(macros[node.name], macros, fill, dice, role, given)
                if is_macro
                else fill(node.name, given or role)
            )
    return pieces


def _slots(group: Group) -> Iterator[str]:
    for node in (node for option in group.options for node in option):
        if isinstance(node, Slot | Group):
            yield from [node.name] if isinstance(node, Slot) else _slots(node)


def main() -> None:
    dice = random.Random()
    for path in map(Path, sys.argv[1:]):
        macros, patterns = read_macros(path.parent.name), read_patterns(path)
        for pattern in patterns:
            if unknown := {name for name in _slots(pattern.body) if name not in macros and not name.islower()}:
                raise SystemExit(f"{pattern.source}: there is no macro {min(unknown)}")
        for pattern in dice.sample(patterns, min(12, len(patterns))):
            pieces = expand(pattern.body, macros, lambda name, role: [(name.upper(), role)], dice)
            print(pattern.begin.intent, "·", "".join(map(_shown, pieces)))
        print(f"{path}: {len(patterns)} patterns")


def _shown(piece: Piece) -> str:
    if isinstance(piece, Begin):
        return f"[[{piece.intent}]]"
    return piece[0] if piece[1] == "none" else f"<{piece[0]}:{piece[1]}>"


if __name__ == "__main__":
    main()
