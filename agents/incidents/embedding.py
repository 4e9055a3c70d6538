"""The site's embedding model, loaded when it is first wanted."""

import threading

from backends.embeddings import Embedder, EmbedderUnavailable, load_embedder
from robots.site.model import Site


def model_name(site: Site) -> str:
    """Return the name of the site's embedding model. A folder is taken to be relative to the site file."""
    name = site.memory.embedding
    beside = site.path.parent / name
    return str(beside.resolve()) if name.startswith(".") or beside.is_dir() else name


class SiteEmbedder:
    """Loads the site's embedding model on first use, and remembers why if there is none."""

    def __init__(self, site: Site, embedder: Embedder | None = None) -> None:
        self._site, self._embedder = site, embedder
        self._lock = threading.Lock()
        self._lacking = ""

    def get(self, *, again: bool = False) -> Embedder | None:
        """Return the model, or None. With `again`, look once more for a model that was missing."""
        with self._lock:
            if self._embedder is None and (again or not self._lacking):
                try:
                    self._embedder = load_embedder(model_name(self._site))
                except EmbedderUnavailable as unavailable:
                    self._lacking = str(unavailable)
            return self._embedder

    def lacking(self) -> str:
        """Return the reason why there is no model, with the remedy; empty if there is one."""
        return "" if self.get() else self._lacking
