"""Words for the operator, kept apart from their values so that they can be translated."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Catalogue = Mapping[str, str]
"""The translations of one language, by their English templates."""


@dataclass(frozen=True)
class Message:
    """An English template with its values, to be rendered in the operator's language."""

    template: str
    values: Mapping[str, object] = field(default_factory=dict)

    def render(self, catalogue: Catalogue | None = None) -> str:
        """Fill in the template, translated if the catalogue has it.

        Nested messages are rendered too, a list is joined with commas, and a cell reads `(row,col)`.
        """
        catalogue = catalogue or {}
        values = {name: _rendered(value, catalogue) for name, value in self.values.items()}
        template = catalogue.get(self.template, self.template)
        return template.format(**values) if values else template

    def __str__(self) -> str:
        return self.render()


def msg(template: str, /, **values: object) -> Message:
    """Make a message. The template must be a literal: outside text goes in as a value."""
    return Message(template, values)


def _rendered(value: object, catalogue: Catalogue) -> object:
    match value:
        case Message():
            return value.render(catalogue)
        case (int(row), int(col)):
            return f"({row},{col})"
        case list() | tuple():
            return ", ".join(str(_rendered(item, catalogue)) for item in value)
    return value
