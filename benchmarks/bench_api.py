"""Jobs over HTTP to a station with 50 working robots, and the stop before and during that."""

import http.client
import json
import multiprocessing
import os
import secrets
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from itertools import count
from pathlib import Path
from random import Random

from benchmarks.bench_load import attached, resume_fleet
from benchmarks.busy_floor import write_site
from benchmarks.report import figure, percentile
from console.protocol.home import Home, find_home
from console.protocol.requests import Stop
from tests.support.polling import eventually
from tests.support.served_api import free_port
from tests.support.terminal import running

ROBOTS, CONNECTIONS, SECONDS, STOPS = 50, 16, 8.0, 60
API = """
[api]
port = {port}
callers.wms = {{ access = "propose", token_env = "WMS_TOKEN" }}
[[approvals]]
name = "the warehouse"
sources = ["api"]
robots = ["*"]
skills = ["deliver"]
"""
EMPTY_SERVER = """
import sys, uvicorn, fastapi
app = fastapi.FastAPI()
@app.post("/v1/jobs", status_code=201)
async def take(job: dict):
    return job
uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
"""


def posts(port: int, name: str) -> Iterator[tuple[int, float]]:
    """Post new jobs on one connection, each after the last one's answer. Yield each status and time."""
    headers = {"Authorization": f"Bearer {os.environ['WMS_TOKEN']}", "Content-Type": "application/json"}
    dice, until_s = Random(name), time.monotonic() + SECONDS
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for number in count():
            if (began_s := time.monotonic()) > until_s:
                return
            pickup, dropoff = (f"bay {bay}" for bay in dice.sample(range(1, 2 * ROBOTS), 2))
            job = {"ref": f"{name}-{number}", "skill": "deliver", "args": {"pickup": pickup, "dropoff": dropoff}}
            connection.request("POST", "/v1/jobs", json.dumps(job).encode(), headers)
            (response := connection.getresponse()).read()
            yield response.status, time.monotonic() - began_s


def flood(port: int, name: str, connections: int) -> tuple[float, str]:
    """Return how many jobs a second were taken, and the rest in words."""
    with ThreadPoolExecutor(connections) as pool:
        each = pool.map(lambda number: list(posts(port, f"{name}{number}")), range(connections))
        answers = [answer for own in each for answer in own]
    statuses = Counter(status for status, _ in answers)
    rate, p95_ms = statuses.pop(201, 0) / SECONDS, 1000 * percentile([took_s for _, took_s in answers], 0.95)
    return rate, f"{rate:.0f} a second, p95 {p95_ms:.0f} ms" + f", refused {dict(statuses)}" * bool(statuses)


def is_listening(port: int) -> bool:
    try:
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.connect()
    except ConnectionError:
        return False
    return True


def stops_s(home: Home) -> list[float]:
    """Send stops for as long as a flood lasts, and return when each was sent."""
    sent_s = []
    with attached(home) as client, ThreadPoolExecutor(1) as pool:
        pool.submit(list, client.events())
        for _ in range(STOPS):
            time.sleep((SECONDS - 2) / STOPS)
            sent_s.append(time.monotonic())
            client.send(Stop())
        time.sleep(0.5)
        client.close()
    return sent_s


def main() -> None:
    os.environ["WMS_TOKEN"] = secrets.token_hex(32)
    with running([sys.executable, "-c", EMPTY_SERVER, str(port := free_port())]):
        eventually(lambda: is_listening(port))
        baseline = f"FastAPI that only echoes, {flood(port, 'empty', CONNECTIONS)[1]}"
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WATCHFLOOR_HOME"], readings = folder, Path(folder, "readings.json")
        (site := write_site(Path(folder), ROBOTS)).write_text(site.read_text() + API.format(port=(port := free_port())))
        home, command = find_home(site), [sys.executable, "-m", "benchmarks.load_probe", str(readings)]
        clients = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
        with running([*command, f"--site={site}", "serve"]), clients:
            resume_fleet(home)
            eventually(lambda: is_listening(port))
            quiet_s = stops_s(home)
            resume_fleet(home)
            figure("jobs on one connection", clients.submit(flood, port, "one", 1).result()[1])
            began_s, (rate, measured) = time.monotonic(), clients.submit(flood, port, "many", CONNECTIONS).result()
            figure(f"jobs on {CONNECTIONS}", measured, baseline=baseline, target="200 a second", met=rate >= 200)
            flooding = clients.submit(flood, port, "stopped", CONNECTIONS)
            time.sleep(1)
            busy_s = stops_s(home)
            figure("  the same, while stops come", flooding.result()[1])
        read = json.loads(readings.read_text())
    # The last stop is the station's own, as it shuts down.
    took_ms = [1000 * (end_s - sent_s) for sent_s, end_s in zip(quiet_s + busy_s, read["stops"][:-1], strict=True)]
    quiet, busy = (
        f"median {statistics.median(own):.1f} ms, worst {max(own):.0f} ms" for own in (took_ms[:STOPS], took_ms[STOPS:])
    )
    is_met = statistics.median(took_ms[STOPS:]) <= statistics.median(took_ms[:STOPS]) + 2 and max(took_ms) <= 50
    target = "the same median within 2 ms, and 50 ms"
    figure(
        f"{STOPS} stops meanwhile, to the last driver", busy, baseline=f"no caller, {quiet}", target=target, met=is_met
    )
    rate = sum(began_s <= tick[0] < began_s + SECONDS for tick in read["ticks"]) / SECONDS
    figure("the station's ticks meanwhile", f"{rate:.1f} Hz", target="10 Hz, within 5 %", met=rate >= 9.5)


if __name__ == "__main__":
    main()
