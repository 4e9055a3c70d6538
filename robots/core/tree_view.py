"""A behaviour tree as plain values, for whatever shows it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from py_trees.behaviour import Behaviour


@dataclass(frozen=True)
class Node:
    """One node of a behaviour tree, as a line of an outline."""

    depth: int
    name: str
    status: str
    """The status: `running`, `success`, `failure`, or `invalid` for a node that is not reached."""
    feedback: str = ""


def outline(node: Behaviour, depth: int = 0) -> Iterator[Node]:
    """List a tree's nodes, depth first.

    A node that `folds` shows its children only while it runs, or after it has failed.
    """
    status = node.status.value.lower()
    yield Node(depth, node.name, status, node.feedback_message)
    for child in () if getattr(node, "folds", False) and status in ("success", "invalid") else node.children:
        yield from outline(child, depth + 1)
