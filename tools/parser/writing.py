"""Writes a sentence's pieces out as people do: conjugated and contracted, with slips, and often with no marks."""

import random
import re
from collections.abc import Callable, Sequence

from tools.parser.patterns import Begin, Piece

Mark = tuple[int, Begin, str]
"""Of one character: the number of its clause, that clause's start, and its role."""

_IRREGULAR = {
    "ir": "vai vá",
    "vir": "vem venha",
    "fazer": "faz faça",
    "trazer": "traz traga",
    "dizer": "diz diga",
    "pôr": "põe ponha",
    "dar": "dá dê",
    "sair": "sai saia",
    "subir": "sobe suba",
    "seguir": "segue siga",
    "ver": "vê veja",
    "ter": "tem tenha",
    "manter": "mantém mantenha",
    "pedir": "pede peça",
    "ser": "sê seja",
    "prosseguir": "prossegue prossiga",
    "cobrir": "cobre cubra",
    "conduzir": "conduz conduza",
    "ler": "lê leia",
    "repetir": "repete repita",
    "refazer": "refaz refaça",
    "transferir": "transfere transfira",
    "rastrear": "rastreia rastreie",
    "escanear": "escaneia escaneie",
    "descobrir": "descobre descubra",
    "erguer": "ergue erga",
    "perder": "perde perca",
    "perseguir": "persegue persiga",
    "repor": "repõe reponha",
    "reduzir": "reduz reduza",
    "reproduzir": "reproduz reproduza",
    "distribuir": "distribui distribua",
}
_STEMS = {
    "car": "que",
    "gar": "gue",
    "çar": "ce",
    "cer": "ça",
    "gir": "ja",
    "ger": "ja",
    "ar": "e",
    "er": "a",
    "ir": "a",
}
_CONTRACTIONS = {"de": ("d",), "em": ("n",), "por": ("pel",), "para": ("pr", "pr", "para "), "pra": ("pr",)}
_FILLERS = {"en": ("um", "uh", "just", "like", "please", "er", "now"), "pt": ("tipo", "aí", "lá", "ah", "só", "agora")}


def conjugated(pieces: Sequence[Piece], form: str, dice: random.Random) -> list[Piece]:
    """Give each `@infinitive` the form that a frame's slot asks for: `vp`, `vp_inf` or `vp_subj`."""
    is_formal = form == "vp_subj" or dice.random() < 0.4

    def verb(found: re.Match[str]) -> str:
        word = found[1]
        if form == "vp_inf":
            return word
        if word in _IRREGULAR:
            return _IRREGULAR[word].split()[is_formal]
        ending = next((ending for ending in _STEMS if word.endswith(ending)), "")
        if is_formal and ending:
            return word.removesuffix(ending) + _STEMS[ending]
        return word[:-2] + ("a" if word.endswith("ar") else "e")

    return [p if isinstance(p, Begin) else (re.sub(r"@(\w+)", verb, p[0]), p[1]) for p in pieces]


class _Draft:
    """A text whose characters keep their marks through each change."""

    def __init__(self, pieces: Sequence[Piece]) -> None:
        self.text, self.marks = "", list[Mark]()
        number, begin = 0, Begin("remark")
        for piece in pieces:
            if isinstance(piece, Begin):
                number, begin = number + 1, piece
            else:
                self.text += piece[0]
                self.marks += [(number, begin, piece[1])] * len(piece[0])

    def change(self, pattern: str, new: Callable[[re.Match[str]], str]) -> None:
        for found in reversed(list(re.finditer(pattern, self.text))):
            start, end = found.span()
            text = new(found)
            self.marks[start:end] = [self.marks[min(start, len(self.marks) - 1)]] * len(text)
            self.text = self.text[:start] + text + self.text[end:]


def written(pieces: Sequence[Piece], language: str, dice: random.Random) -> tuple[str, list[Mark]]:
    draft = _Draft(pieces)
    draft.change(r"^[ ,.;]+| +(?=[ ,.;:?!]|$)|\?(?= *\?)", lambda _: "")
    if not draft.text:
        return "", []
    if language == "pt":
        leads = "de|em|por|pra" + "|para" * all(begin.intent != "stop" for _, begin, _ in draft.marks)
        draft.change(rf"\b({leads}) ([oa]s?)\b", lambda m: dice.choice(_CONTRACTIONS[m[1]]) + m[2])
        draft.change(r"\ba ([oa]s?)\b", lambda m: "a" + m[1] if m[1][0] == "o" else "à" + m[1][1:])
    if dice.random() < 0.2:
        draft.change(r"(?<=[^\d ])[,.;:](?= )", lambda _: "")
    if dice.random() < 0.08:
        draft.change(r"\bthe |'(?=s |t )", lambda _: "")
    if dice.random() < 0.05:
        draft.change(
            r"(?<=[a-z]{2}) (?=[a-z]{2})",
            lambda _: f" {dice.choice(_FILLERS[language])} " if dice.random() < 0.15 else " ",
        )
    if dice.random() < 0.12:
        draft.change(r"[a-z]{3,}", lambda word: _slip(word[0], dice) if dice.random() < 0.2 else word[0])
    if draft.text[-1:].isalnum() and dice.random() < 0.3:
        draft.text += dice.choice("......!")
        draft.marks.append((*draft.marks[-1][:2], "none"))
    style = dice.random()
    if style < 0.3:
        draft.change(r"(?:^|(?<=\. ))[a-z]", lambda letter: letter[0].upper())
    elif style < 0.8:
        draft.text = draft.text.lower() if style < 0.78 else draft.text.upper()
    return draft.text, draft.marks


def _slip(word: str, dice: random.Random) -> str:
    at = dice.randrange(1, len(word) - 1)
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    return head + dice.choice((tail, letter * 2 + tail, tail[0] + letter + tail[1:], dice.choice("aeiounrst") + tail))
