"""Builds a site's interpreter of sentences: the built-in parser, helped by the language model if there is one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from agents.incidents.embedding import SiteEmbedder
from agents.language.llm.interpreter import ModelInterpreter, SentenceUsage
from agents.language.meaning import DialogueContext, Interpreter, StopOrder
from agents.language.parser.builtin import Understanding
from agents.llm.models import Models
from robots.site.model import Site

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


def understanding_for(
    site: Site,
    models: Models | None = None,
    on_consultation: Callable[[SentenceUsage], None] = lambda consultation: None,
) -> Interpreter:
    """Build the interpreter. With the station's `models`, it follows a switch of model at the console."""
    return ModelInterpreter(site, Understanding(site, _LazyEmbedder(site)), models or Models(site), on_consultation)


def is_a_stop(understanding: Interpreter, place: str) -> bool:
    """Tell whether an order that names this place would be taken for a stop."""
    heard = understanding.reflex(f"go to {place}", DialogueContext({}, None))
    return heard is not None and isinstance(heard.meaning, StopOrder)


class _LazyEmbedder:
    """An embedder that loads its model at the first word that needs it. With no model, every vector is zero."""

    def __init__(self, site: Site) -> None:
        self.name, self._embedder = site.memory.embedding, SiteEmbedder(site)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        embedder = self._embedder.get()
        return embedder.embed(texts) if embedder else np.zeros((len(texts), 1), np.float32)
