"""Who is at a console: the account, which the system vouches for, and the name that the person gives."""

import pwd
import unicodedata

MOST_NAME_CHARACTERS = 40
_PUNCTUATION = " .'’_-"


def account_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return f"user {uid}"


def checked_name(text: str) -> str:
    """Normalise a person's name, or raise `ValueError`. It holds no brackets, so it cannot pass for an account."""
    name = unicodedata.normalize("NFC", " ".join(text.split()))
    spelled = all(c in _PUNCTUATION or unicodedata.category(c)[0] in "LMN" for c in name)
    if not (spelled and name[:1].isalnum() and len(name) <= MOST_NAME_CHARACTERS):
        raise ValueError(
            f"A name has 1 to {MOST_NAME_CHARACTERS} letters, digits, spaces, dots, hyphens or apostrophes."
        )
    return name


def operator_label(account: str, name: str) -> str:
    """Name a person as the journal and the screen do."""
    return f"{name} ({account})" if name else account
