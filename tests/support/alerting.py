"""A site with enough robots for a flood of alerts, and a webhook server on loopback."""

import json
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def with_couriers(site, couriers=14):
    more = {f"courier-{n}": replace(site.robots["courier-1"], id=f"courier-{n}") for n in range(5, couriers + 1)}
    return replace(site, robots={**site.robots, **more})


def set_connected(shift, robots, *, up):
    for robot in robots:
        shift.twin(robot).set(connected=up)


@contextmanager
def webhook_server(*statuses):
    """Serve a webhook that answers with each status in turn, and then with the last. None never answers."""
    calls, release = [], threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            calls.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            if (status := statuses[min(len(calls), len(statuses)) - 1]) is None:
                release.wait()
                return
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/hook/T0PSECRET", calls=calls)
        finally:
            release.set()
            server.shutdown()
