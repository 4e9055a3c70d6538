"""Makes outside text safe: what is drawn holds no control characters, and what is kept holds no secrets."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[@-_])?")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")

_PASSWORD = r"(?:pass?[ -]?(?:word|phrase|code)|passw(?:d|rd|rod)|pwd|senha|palavra[ -]passe)s?"
_OF_A_PASSWORD = "pass|pasw|pwd|senha"
_KEY = r"(?:secret|token|(?:api|access|secret|private)[ _-]?key|credentials?|segredo|chave\ (?:d[ae]\ )?(?:api|acesso))"
_CODE = rf"(?:{_KEY}|\b(?:key|chave|pin|pw|pass|login|(?:access|door)\ code|c[oó]digo\ de\ acesso))"
_WHOSE = r"(?:\ (?:for|of|to|on|at|d[aeo]s?|para|pr[ao]|n[ao])(?:\ [\w.@'-]{1,40}){1,4}?)?"
_IS = r"""(?:['’]s|(?:\ (?:nova|atual))?\s{1,4}(?:is|are|was|(?:will|would)\ be|has\ been|é|e[h'\u0301]?|era|será|são))
    (?:\ (?:now|still|just|agora|set\ to|changed\ to))?[:;]?\s{1,4}"""
_HARMLESS = r"""(?:
    not|no|never|too|now|also|only|being|in|on|at|of|for|to|from|with|and|or|is|was|the|an?|it|again|please|set|sent
  | wrong|incorrect|invalid|valid|expired?|missing|required|needed|empty|unknown|refused|rejected|accepted|changed?
  | reset|hidden|failed|mismatch|error|file|prompt|ok|correct(?!\ \w)|não|nao|de|d[ao]|para|e|é|ou
  | (?:errad|incorret|inv[aá]lid|v[aá]lid|expirad|obrigat[oó]ri|necess[aá]ri|vazi|recusad|alterad)[ao]
)(?![\w-]|[^\s\w]+\w)"""
"""Matches words that are said about a password, and are not one."""
_QUOTED = r"""(?:"[^"\n]{1,200}"(?!\w)|'[^'\n]{1,200}'(?!\w)|“[^”\n]{1,200}”)"""
_WORD = r"""(?:[^\s"”.,;]|[.,;]{1,9}(?=[^\s"”.,;])|"(?=\w)){1,2000}+"""
"""Matches one word of a secret, which may hold a stop, a comma or a quote, but does not end in one."""
_CLAUSE = rf"{_WORD}(?:\ (?!(?:and|then|but|so|e|depois|mas)\ ){_WORD}){{0,12}}"
_NO_PLAIN_WORD = rf"(?=[^\s\d]{{0,40}}\d|\w{{1,40}}[!@\#$%^&*_+]\S)(?=\S{{4}}){_WORD}"
_LOGIN = r"""\b(?:log(?:ged|ging)?[ -]?[io]n|sign(?:ed|ing)?[ -]?in|authenticate|credentials?|creds
  | credencia(?:l|is)|log(?:ar|ue|uei)|autenti(?:car|que)|(?:entr(?:ar|e|a|ei)|acess(?:ar|e|o))(?=\ com)
  | user\ ?/\ ?pass(?:word)?|usu[aá]rio\ ?[/e]\ ?senha)s?\b"""
_OF_A_LOGIN = r"log(?:ged|ging)?[ -]?[io]n|loga|logu|sign|auth?enti|cred|user|usu[aá]rio|entr\w+\ com|acess"
_CREDENTIALS = (
    # In an address: the login, also with a token for its name, and the secrets of a query.
    ("://", r"""://(?P<secret>[^\s/:"\[]{0,200}:[^\s"]{1,200}|[^\s/"]{1,400})(?=@(?!\dx\.)[\w\[])"""),
    ("@", r"(?<![\w:/.@-])(?!mailto:)[a-z][\w.-]{0,60}:(?P<secret>(?!//)[^\s@]{3,200})(?=@[a-z\d][\w-]*[a-z.])"),
    ("=", r"""[?&](?:key|sig|signature|auth|pass|pw|code)=(?P<secret>[^\s&"]+)"""),
    # As programs write them.
    ("curl", rf"\bcurl\ [^\n]{{0,200}}?(?:-u|--user)\ [^\s:]{{1,60}}:(?P<secret>{_WORD})"),
    ("sk-", r"\b(?P<secret>sk-[\w-]{16,})"),
    ("bearer|basic", rf"(?:\bbearer|authorization:\ ?basic)\ (?P<secret>{_WORD})"),
    (
        rf"{_OF_A_PASSWORD}|secret|token|key|credential|segredo|chave",
        rf"""(?:(?:{_PASSWORD}|{_KEY})(?:["']|{_WHOSE})\ {{0,4}}[=:]|--(?:{_PASSWORD}|{_KEY})\ )\ {{0,4}}
            (?P<secret>{_QUOTED}|{_WORD})""",
    ),
    # As people say them. A password may be several words; a key or a code must not be an ordinary one.
    (
        _OF_A_PASSWORD,
        rf"""(?:{_PASSWORD}(?:{_WHOSE}{_IS}|\ [-–—]\ )|\b(?:my|our|minha|nossa)\ {_PASSWORD}:\ )(?!{_HARMLESS})
            (?P<secret>{_QUOTED}|{_CLAUSE})""",
    ),
    (
        _OF_A_PASSWORD,
        rf"""{_PASSWORD}(?:{_WHOSE}\ (?:to|para|pra))?\ (?!{_HARMLESS})
            (?P<secret>{_QUOTED}|{_NO_PLAIN_WORD}|\w+(?=[.,;!]?(?:\Z|\n)|[,;]\ |\ (?:and|then|e)\ ))""",
    ),
    (
        _OF_A_PASSWORD,
        rf"""(?<!\S)(?!{_HARMLESS}|(?:what|which|where|this|that|here|qual|essa|esta|isso|aqui|onde)\b)
            (?P<secret>\S{{1,200}})\ (?:is|as|é|como)\ (?:(?:the|my|our|its|your|a|minha|nossa)\ ){{0,2}}
            (?:\w{{1,20}}\ )?{_PASSWORD}\b""",
    ),
    # A login that never says "password": a name and its secret as a pair, or a word that is no plain one.
    (
        _OF_A_LOGIN,
        rf"""{_LOGIN}{_WHOSE}(?:\ (?:with|as|using|is|are|com|como|usando|é|são))?:?\ (?!{_HARMLESS})
            [\w.@-]{{1,60}}(?:\ ?/\ ?|:(?!//))(?P<secret>{_QUOTED}|{_WORD})""",
    ),
    (
        _OF_A_LOGIN,
        rf"""(?:{_LOGIN}|\buser(?:name)?\b|\busu[aá]rio\b):?(?:\ [\w.@-]{{1,60}},?){{1,6}}?
            (?:,|\ (?:[/|-]|and|with|using|e|com|pass))\ (?=\S{{6}})(?=\S{{0,40}}(?:[a-z][\d!@\#$%&*]|\d[a-z]))
            (?!\S{{0,40}}://)(?P<secret>{_WORD})""",
    ),
    # In any other wording: a word of letters and digits soon after it, unless it says whose password it is.
    (
        _OF_A_PASSWORD,
        rf"""(?:{_PASSWORD}|\bpass:)[,;]?(?:\s{{1,4}}[^\s\d.\[]{{1,20}}){{0,5}}?\s{{1,4}}
            (?<!for\ )(?<!user\ )(?<!\bd[aeo]\ )(?=\S{{5}})(?=\S{{0,40}}(?:[a-z]\d|\d[a-z]))(?P<secret>{_WORD})""",
    ),
    (
        r"secret|token|key|credential|segredo|chave|\b(?:pin|pw|pass|login|code|c[oó]digo)\b",
        rf"(?:{_CODE}{_WHOSE}{_IS}|(?:{_KEY}|\bpw|\bpin:?)\ )(?P<secret>{_NO_PLAIN_WORD})",
    ),
)
"""The patterns of secrets.

Each pattern follows what all its matches hold in lower case, which is much quicker to look for.
"""
_TELLTALE = re.compile("|".join(dict.fromkeys(telltale for telltale, _ in _CREDENTIALS)))
_SECRET_NAME = rf"(?:\w*_)?(?:{_PASSWORD}|{_KEY})"
_ACCENTS = re.compile("[\u0300-\u036f]+")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
HIDDEN = "[hidden]"
_secrets: set[str] = set()


def keep_secret(value: str) -> None:
    """Have `redact` hide this value from now on."""
    if len(value) >= 4:
        _secrets.add(value)


def redact(text: str) -> str:
    """Hide the site's secrets, and anything that is written like a password or a key."""
    for secret in sorted(_secrets, key=len, reverse=True) if _secrets else ():
        text = text.replace(secret, HIDDEN)
    if _TELLTALE.search(lower := text.lower()):
        for telltale, pattern in _CREDENTIALS:
            if _compiled(telltale).search(lower):
                text = _compiled(pattern).sub(_without_secret, text)
    return text


def redact_all(value: Any) -> Any:
    """Redact every text in nested lists and tables, and hide what a table names as a password or a key."""
    match value:
        case str():
            return redact(value).encode(errors="replace").decode()
        case int() | float():
            return value
        case Mapping():
            return {key: HIDDEN if _is_secret(key, item) else redact_all(item) for key, item in value.items()}
        case list() | tuple():
            return [redact_all(item) for item in value]
    return value


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern at its first use, since `watchfloor stop` imports this module."""
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


def _is_secret(key: object, value: object) -> bool:
    return isinstance(key, str) and isinstance(value, str) and bool(value and _compiled(_SECRET_NAME).fullmatch(key))


def _without_secret(match: re.Match[str]) -> str:
    """Replace the secret of a match, and keep its quotes, so that redacted JSON is still JSON."""
    text, (start, end) = match.string, match.span("secret")
    quoted = end - start > 2 and text[start] + text[end - 1] in ('""', "''", "“”")
    return text[match.start() : start + quoted] + HIDDEN + text[end - quoted : match.end()]


def plain(text: str) -> str:
    """Return text that is safe for a terminal: no escape sequences, control characters or secrets. Lines are kept."""
    return redact(_CONTROL.sub("", _ESCAPE.sub("", text)).replace("\t", " "))


def without_accents(text: str) -> str:
    """Take the accents off the letters of a text, so that “praça” matches “praca”."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))


def csv_cell(text: str) -> str:
    """Return plain text, with an apostrophe before what a spreadsheet would take for a formula."""
    text = plain(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def nearest_name(name: str, known: Iterable[str]) -> str | None:
    """Return the known name that this one is a misspelling of, if any."""
    by_fold = {candidate.casefold(): candidate for candidate in sorted(known)}
    return next((by_fold[close] for close in get_close_matches(name.casefold(), by_fold, n=1, cutoff=0.7)), None)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Word the remedy for a name that is not known: the nearest known one, or else a list of them."""
    names = sorted(known)
    if close := nearest_name(name, names):
        return f"Did you mean `{close}`?"
    return f"Choose from: {', '.join(names[:20])}{', …' * (len(names) > 20)}." if names else ""
