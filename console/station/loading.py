"""Slow imports and compilation, done before the first robot sets off so that none happens while robots move."""

from functools import cache
from importlib import import_module
from pkgutil import walk_packages

from agents.llm.models import Models
from agents.worker import Worker

_IMPORTED_LATE = ("agents.incidents", "grids", "robots.missions", "robots.sim", "robots.perception")
"""Packages with modules that are otherwise imported at their first use."""
_compiled = False


def preload(worker: Worker, models: Models) -> None:
    """Load everything, off the loop. Another process compiles the planners, and this one only reads the result."""
    global _compiled
    import_module("highspy")
    if not _compiled:
        worker.run_in_process(load_planners)
        _compiled = True
    load_planners()
    _import_the_rest()
    models.load()


def load_planners() -> None:
    from agents.traffic.planning import load_zone_planner
    from grids.search.search_grid import load_compiled_search

    load_compiled_search()
    load_zone_planner()


@cache
def _import_the_rest() -> None:
    for name in _IMPORTED_LATE:
        for module in walk_packages(import_module(name).__path__, f"{name}."):
            import_module(module.name)
    import_module("httpx")
    import_module("PIL.Image").preinit()
