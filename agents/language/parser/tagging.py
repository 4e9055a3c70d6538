"""The parser's second stage: it turns words into tokens, and finds names by spelling and by sound."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agents.language.parser import spelling
from agents.language.parser.lexicon import Key, Lexicon
from agents.language.parser.mistyped_stops import with_stops
from agents.language.parser.names import bind_names
from agents.language.parser.normalise import POSSESSIVE, Word, is_numeral, normalise
from agents.language.parser.quantities import read_numbers, read_quantities
from agents.language.parser.tokens import Token, at, skipping

_LONGEST_NUMERAL = 12


@dataclass(frozen=True)
class _Form:
    text: str
    tags: frozenset[str] = frozenset()


def tag(text: str, lexicon: Lexicon) -> list[Token]:
    words = normalise(text, lexicon.language.rewrites)
    tokens = read_quantities(bind_names(read_numbers(_looked_up(words, lexicon)), lexicon, text))
    return _rejoined(with_stops(_open_order(_choosing(_placing(_literally(tokens)))), words, lexicon), lexicon)


def _looked_up(words: Sequence[Word], lexicon: Lexicon) -> list[Token]:
    forms = [_forms(word.text, lexicon) for word in words]
    tokens: list[Token] = []
    index = 0
    while index < len(words):
        length, token = _longest(forms, index, lexicon)
        if length > 1 and token.kind == "word" and (kept := _short_of_a_name(forms, index, length, lexicon)):
            length, token = _longest(forms[: index + kept], index, lexicon)
        if length > 1 and token.kind == "word" and tokens and _is_a_share_of(tokens[-1], words[index], lexicon):
            length, token = _longest(forms[: index + 1], index, lexicon)
        if (heard := _heard(words, index, token, lexicon)) and heard[0] >= length:
            length, token = heard
        senses = token.senses | {token.text} if token.kind == "word" else token.senses
        tokens.append(replace(token, start=words[index].start, end=words[index + length - 1].end, senses=senses))
        index += length
    return tokens


def _forms(word: str, lexicon: Lexicon) -> list[_Form]:
    """The word itself, then its base forms; a respelling only if it has neither."""
    bases = [_Form(base, frozenset(["inflected"] * inflected)) for base, inflected in lexicon.base_forms(word)]
    if word in lexicon.words or not word.isalpha():
        return [_Form(word), *bases]
    if not bases and (word,) not in lexicon.misheard and (respelled := lexicon.respelled(word)):
        return [_Form(form.text, form.tags | {"guessed"}) for form in _forms(respelled, lexicon)]
    return bases or [_Form(word)]


def _longest(forms: Sequence[Sequence[_Form]], index: int, lexicon: Lexicon) -> tuple[int, Token]:
    first = forms[index][0]
    best = 1, _unlisted(first, lexicon)
    paths: list[tuple[Key, frozenset[str]]] = [((), frozenset())]
    for length, options in enumerate(forms[index:], 1):
        longer = (((*key, form.text), tags | form.tags) for key, tags in paths for form in options)
        if not (paths := [path for path in longer if path[0] in lexicon.starts]):
            break
        if found := [lexicon.known[key].tagged(*tags) for key, tags in paths if key in lexicon.known]:
            best = length, _likeliest(found)
    return best


def _likeliest(found: Sequence[Token]) -> Token:
    """Of a word and its base forms. One that is listed only for saying yes is still a form of its verb."""
    token = next((token for token in found if not token.has("borrowed")), found[0])
    if token.senses or token.kind != "word":
        return token
    if token.tags == {"agreeing"}:
        return found[-1].tagged("agreeing")
    senses = (sense for other in found if not other.has("inflected") for sense in other.senses)
    return replace(token, senses=frozenset(senses)) if token.has("yes", "goes") else token


def _short_of_a_name(forms: Sequence[Sequence[_Form]], index: int, length: int, lexicon: Lexicon) -> int | None:
    """How much of an idiom to keep, where it would swallow a name or a name's beginning."""
    first = lexicon.known.get((forms[index][0].text,))
    goes_on = index + length < len(forms) and forms[index + length][0].text.isalpha()
    if first and first.kind == "robot" and goes_on:
        return 1
    for offset in range(1, length):
        reach, token = _longest(forms, index + offset, lexicon)
        if token.kind in ("place", "robot") and offset + reach > length:
            return offset
    return None


def _is_a_share_of(amount: Token, word: Word, lexicon: Lexicon) -> bool:
    """The "turn" of "a half turn on the left" is a unit, and begins no idiom."""
    unit = lexicon.known.get((word.text,))
    return amount.kind == "number" and 0 < amount.value < 1 and unit is not None and unit.has("unit")


def _unlisted(form: _Form, lexicon: Lexicon) -> Token:
    if is_numeral(form.text) and len(form.text) <= _LONGEST_NUMERAL:
        value = float(form.text)
        return Token(form.text, kind="number", value=int(value) if value.is_integer() else value)
    if form.text == POSSESSIVE:
        return Token(form.text, tags=frozenset({"possessive"}))
    return Token(form.text, tags=form.tags | {"common" if form.text in lexicon.words else "unseen"})


def _heard(words: Sequence[Word], index: int, found: Token, lexicon: Lexicon) -> tuple[int, Token] | None:
    """A name that was split in two, or written as it sounds; or a label that was misheard before its number."""
    if found.kind in ("robot", "place", "zone"):
        return None
    for length in (3, 2, 1):
        key = tuple(word.text for word in words[index : index + length])
        if len(key) < length or not all(map(str.isalpha, key)):
            continue
        numbered = index + length < len(words) and _is_number(words[index + length].text, lexicon)
        if numbered and (meant := lexicon.known.get((lexicon.misheard.get(key, ""),))) and meant.kind != "number":
            if meant.kind == "robot" or meant.senses & lexicon.labels:
                return length, meant
        elif name := _name_like(key, found, numbered, lexicon):
            return length, lexicon.known[lexicon.names[name]].tagged("guessed")
    return None


def _is_number(word: str, lexicon: Lexicon) -> bool:
    token = lexicon.known.get((word,))
    return is_numeral(word) or (token is not None and token.kind == "number")


def _name_like(key: Key, found: Token, numbered: bool, lexicon: Lexicon) -> str | None:
    run = "".join(key)
    if len(run) < 4 or any("".join(part) in lexicon.names for part in (key[1:], key[:-1], key[-1:]) if part != key):
        return None
    if len(key) > 1 and run in lexicon.names:
        return run
    unseen = any(word not in lexicon.words and not any(lexicon.base_forms(word)) for word in key)
    if len(key) == 1 and not (found.has("unseen") or (numbered and found.tags == {"common"})):
        return None
    like = [
        name
        for name in lexicon.names_by_sound(run)
        if (unseen and spelling.sounds_like(run, name))
        or (len(key) == 1 and numbered and lexicon.known[lexicon.names[name]].kind == "robot")
    ]
    if not like and len(key) == 1 and unseen and len(run) > 6:
        robots = (name for name, known in lexicon.names.items() if lexicon.known[known].kind == "robot")
        like = [name for name in robots if name.isalpha() and spelling.sounds_nearly_like(run, name)]
    if not like and len(key) == 2 and len(run) > 7:
        like = [name for name in lexicon.names if spelling.one_slip_apart(run, name)]
    return like[0] if len({lexicon.known[lexicon.names[name]].value for name in like}) == 1 else None


def _literally(tokens: Sequence[Token]) -> list[Token]:
    """ "Dar um pulo" is to pop over to a place, and with no place it is to jump."""
    if any(token.is_value or token.has("to", "at", "there") for token in tokens):
        return list(tokens)
    return [
        replace(token, senses=frozenset())
        if token.has("deed") and "go" in token.senses and " " in token.text
        else token
        for token in tokens
    ]


def _placing(tokens: Sequence[Token]) -> list[Token]:
    """ "Leave it" declines, but "leave it at the door" does not."""
    return [
        token.untagged("cancel") if "put" in token.senses and at(tokens, index + 1).has("at", "to") else token
        for index, token in enumerate(tokens)
    ]


def _choosing(tokens: list[Token]) -> list[Token]:
    """ "Pick a courier" is any courier."""
    for index, token in enumerate(tokens):
        article, whom = at(tokens, index + 1), at(tokens, skipping(tokens, index + 2, 1, "free"))
        if token.has("choose") and whom.kind == "robot" and (article.has("indefinite", "any") or article.value == 1):
            text = f"{token.text} {article.text}"
            tokens[index] = replace(token, text=text, senses=frozenset(), tags=frozenset({"any", "filler"}))
    return tokens


def _open_order(tokens: list[Token]) -> list[Token]:
    """The "is best" of "in whatever order is best" tells nothing about the stops before it."""
    for index, token in enumerate(tokens):
        if "not ordered" in token.senses and at(tokens, index + 1).has("copula"):
            end = index + 2
            while at(tokens, end).plain or at(tokens, end).has("determiner", "filler", "pace", "odd", "any"):
                end += 1
            return [*tokens[:index], replace(token, end=tokens[end - 1].end), *tokens[end:]]
    return tokens


def _rejoined(tokens: list[Token], lexicon: Lexicon) -> list[Token]:
    """A verb gets back the particle that its object parted it from, as in "back it up"."""
    tokens = list(tokens)
    for index, token in enumerate(tokens):
        target = skipping(tokens, index + 1, 1, "determiner")
        target -= target > index + 1 and at(tokens, target).has("particle")
        if token.kind != "word" or not (at(tokens, target).kind == "robot" or at(tokens, target).has("it", "cargo")):
            continue
        particle = at(tokens, target + 1)
        first, _, rest = particle.text.partition(" ")
        whole = lexicon.known.get((token.text, first))
        located = at(tokens, skipping(tokens, target + 2, 1, "determiner")).kind in ("place", "index", "cell")
        if whole and whole.senses and particle.has("particle") and not (rest or located):
            senses, tags = whole.senses | {whole.text}, whole.tags | (token.tags & {"inflected"})
            tokens[index] = replace(whole, start=token.start, end=token.end, senses=senses, tags=tags)
            del tokens[target + 1]
    return tokens
