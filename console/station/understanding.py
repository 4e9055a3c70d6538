"""Builds a site's interpreter of sentences: the built-in parser, helped by the language model if there is one."""

from collections.abc import Callable

from agents.language.llm.interpreter import ModelInterpreter, SentenceUsage
from agents.language.meaning import DialogueContext, Interpreter, StopOrder
from agents.language.parser.builtin import Understanding
from agents.llm.models import Models
from robots.site.model import Site


def understanding_for(
    site: Site,
    models: Models | None = None,
    on_consultation: Callable[[SentenceUsage], None] = lambda consultation: None,
) -> Interpreter:
    """Build the interpreter. With the station's `models`, it follows a switch of model at the console."""
    return ModelInterpreter(site, Understanding(site), models or Models(site), on_consultation)


def is_a_stop(understanding: Interpreter, place: str) -> bool:
    """Tell whether an order or an answer that names this place would be taken for a stop."""
    heard = (understanding.reflex(said, DialogueContext({}, None)) for said in (place, f"go to {place}"))
    return any(each is not None and isinstance(each.meaning, StopOrder) for each in heard)
