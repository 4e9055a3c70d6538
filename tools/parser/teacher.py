"""Chooses the tagger's words, and asks pretrained models for a vector for each.

From these the tagger learns that a word which no pattern has is like one that some do.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer

from agents.language.parser.language import load_languages
from agents.language.parser.normalise import spelled
from agents.language.parser.vocabulary import CODES
from tools.parser import writing
from tools.parser.patterns import FOLDER
from tools.parser.sites import LISTS

MEANINGS, SPELLINGS = (
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "sentence-transformers/all-MiniLM-L6-v2",
)
WIDTHS = (104, 56)
DICTIONARIES = {"en": ("american-english", "british-english"), "pt": ("brazilian",)}
"""From Debian's wamerican, wbritish and wbrazilian. They only tell which of the teachers' tokens are real words."""
_NOTATION = re.compile(r"^#.*|\{[^}]*}|\[\[[^]]*]]|:[a-z_*]+>|^[A-Z_]+ =|[(|)<~]", re.MULTILINE)
_MARKS = ("'s", *",.;:!?()/%°&+#@>")
_CHANCE_USE = 0.03
"""A word that one language's patterns use this much less than the other's is only a guest in them."""


def _used(code: str) -> Iterator[str]:
    text = " ".join(_NOTATION.sub(" ", path.read_text()) for path in sorted((FOLDER / code).glob("*.txt")))
    verbs = [(" ".join(re.findall(r"@\w+", text)), "")]
    forms = (writing.conjugated(verbs, form, random.Random(0))[0] for form in ("vp", "vp_subj"))
    yield from (text.replace("@", ""), *(form[0] for form in forms if isinstance(form, tuple)))
    yield from (LISTS[code][name] for name in ("things", "counts", "numbers", "ordinals"))
    yield "do da dos das no na nos nas pro pra pelo pela ao aos " * 50 * (code == "pt")


def words_and_vectors() -> tuple[list[tuple[str, str]], NDArray[np.float32]]:
    """Return each word with its languages' letters, the commonest first, and a vector for each."""
    meanings, spellings = SentenceTransformer(MEANINGS, device="cpu"), SentenceTransformer(SPELLINGS, device="cpu")
    pieces = {piece[1:] for piece in meanings.tokenizer.get_vocab() if piece.startswith("▁")}
    pieces |= set(spellings.tokenizer.get_vocab())
    rewrites = {word: read for language in load_languages(None).values() for word, read in language.rewrites.items()}
    counts = {letter: Counter(spelled(" ".join(_used(code)), rewrites)) for letter, code in CODES.items()}
    total = sum(counts.values(), Counter[str](_MARKS))
    marks = {
        word: "".join(letter.upper() for letter, own in counts.items() if own[word] >= _CHANCE_USE * count) or "EP"
        for word, count in total.most_common()
        if word.isalpha() or word in _MARKS
    }
    written: dict[str, str] = {}
    for letter, code in CODES.items():
        real = {word for name in DICTIONARIES[code] for word in Path("/usr/share/dict", name).read_text().split()}
        for word in sorted(word for word in real if word.islower() and word.isalpha() and len(word) > 2):
            plain = spelled(word, {})[0]
            if word in pieces or plain in marks:
                written.setdefault(plain, word)
                own = marks.get(plain, "")
                marks[plain] = own if own.isupper() or letter in own else own + letter
    texts = [written.get(word, word) for word in marks]
    table = spellings[0].auto_model.embeddings.word_embeddings.weight.detach().numpy()
    by_pieces = [table[ids or [0]].mean(0) for ids in spellings.tokenizer(texts, add_special_tokens=False)["input_ids"]]
    sources = (meanings.encode(texts, batch_size=512), np.stack(by_pieces))
    return list(marks.items()), np.hstack([_main_axes(*pair) for pair in zip(sources, WIDTHS, strict=True)])


def _main_axes(vectors: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    centred = vectors - vectors.mean(0)
    reduced: NDArray[np.float32] = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -width:]
    lengths: NDArray[np.float32] = np.linalg.norm(reduced, axis=1, keepdims=True) / np.float32(width**0.5)
    return reduced / lengths
