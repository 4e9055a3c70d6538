"""`watchfloor serve` in a process of its own, with its API on a free port of loopback."""

import os
import signal
import socket
import ssl
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import httpx
import tomli_w

from tests.support.floors import drawn_tables
from tests.support.polling import eventually

FLOOR = """
1..a..b
...#...
2..c..d
"""
TOKENS = {"WMS_TOKEN": "wms-5f0c9d2e7b41a6f38d1c", "GRAFANA_TOKEN": "grafana-91be04c7d3a85f26"}
CALLERS = {
    "wms": {"access": "propose", "token_env": "WMS_TOKEN"},
    "grafana": {"token_env": "GRAFANA_TOKEN"},
    "assistant": {"access": "propose"},
}
APPROVAL = {"name": "warehouse", "sources": ["api"], "robots": ["*"], "skills": ["deliver"]}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def write_site(folder: Path, **api: object) -> Path:
    """Write a site of two couriers whose deliveries from the API have a standing approval."""
    tables = drawn_tables(folder, FLOOR, [APPROVAL], {"api": {"callers": CALLERS, **api}})
    (path := folder / "site.toml").write_text(tomli_w.dumps(tables))
    return path


def write_certificate(folder: Path) -> dict[str, str]:
    """Make a certificate for 127.0.0.1, and return the keys of `[api]` that name it."""
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(f"{command} {files}".split(), cwd=folder, check=True, capture_output=True)
    return {"tls_cert": "cert.pem", "tls_key": "key.pem"}


class ServedApi:
    """A station that has been started, with what it printed in `output`."""

    def __init__(self, site: Path, url: str, command: tuple[str, ...] = ("-m", "console")) -> None:
        self.site, self.url, self._command = site, url, command
        self.environment = os.environ | TOKENS | {"WATCHFLOOR_HOME": str(site.parent / "home"), "HF_HUB_OFFLINE": "1"}
        self.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.end(signal.SIGKILL)

    def start(self) -> None:
        command = [sys.executable, *self._command, "serve", "--site", str(self.site)]
        with (self.site.parent / "output").open("wb") as output:
            self.process = subprocess.Popen(command, env=self.environment, stdout=output, stderr=output)

    @property
    def output(self) -> str:
        return (self.site.parent / "output").read_text()

    def until(self, text: str) -> Self:
        eventually(lambda: text in self.output or self.process.poll() is not None, 120)
        assert text in self.output, self.output
        return self

    def end(self, how: signal.Signals) -> None:
        """End the station, and wait until its API has gone too."""
        self.process.send_signal(how)
        self.process.wait(60)
        eventually(lambda: "API listens" not in self.output or not self.is_listening())

    def is_listening(self) -> bool:
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", httpx.URL(self.url).port or 0)):
            return True
        return False

    def client(self, variable: str = "WMS_TOKEN", **options: Any) -> httpx.Client:
        if self.url.startswith("https"):
            options.setdefault("verify", ssl.create_default_context(cafile=self.site.parent / "cert.pem"))
        headers = {"Authorization": f"Bearer {TOKENS[variable]}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False, **options)
