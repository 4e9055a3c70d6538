"""A real HTTP client, Prometheus's parser and schemathesis against a running station."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from console.protocol.figures import FIGURES
from tests.support.polling import eventually
from tests.support.served_api import TOKENS, ServedApi, free_port, write_certificate, write_site

pytestmark = pytest.mark.full
TRIP = {"skill": "deliver", "args": {"pickup": "a", "dropoff": "b"}}
LATER = TRIP | {"in_s": 3600}


@pytest.fixture
def wms(served):
    with served.client() as client:
        yield client


def follow(client, last_id, until):
    """Read the stream from an id up to the first event that `until` accepts."""
    from httpx_sse import connect_sse

    events = []
    with connect_sse(client, "GET", "/v1/events/stream", headers={"Last-Event-ID": str(last_id)}) as source:
        for sent in source.iter_sse():
            if sent.event != "ready":
                events.append(event := sent.json())
                assert (sent.id, sent.event) == (str(event["id"]), event["type"])
                if until(event):
                    return events
    raise AssertionError(f"the stream ended after {events}")


def test_a_warehouse_posts_a_job_over_tls_and_hears_all_of_it_once_across_a_kill(tmp_path):
    port = free_port()
    site = write_site(tmp_path, port=port, **write_certificate(tmp_path))
    with ServedApi(site, f"https://127.0.0.1:{port}") as served, served.until("API listens").client() as wms:
        with pytest.raises(httpx.TransportError):
            httpx.get(f"http://127.0.0.1:{port}/v1/robots", trust_env=False)
        made = wms.post("/v1/jobs", json=TRIP | {"ref": "order/17"})
        assert (made.status_code, made.json()["state"]) == (201, "waiting")
        heard = follow(wms, 0, lambda event: event["what"] == "running")
        heard += follow(wms, heard[-1]["id"], lambda event: event["what"] == "done")
        assert heard[-1]["job"] == wms.get(made.headers["location"]).json()
        later = [wms.post("/v1/jobs", json=LATER | {"ref": f"w{number}"}).json()["id"] for number in range(5)]

        served.end(signal.SIGKILL)
        served.start()
        served.until("API listens")
        again = [wms.post("/v1/jobs", json=LATER | {"ref": ref}) for ref in ("order/17", "w0", "w1", "w2", "w3", "w4")]
        assert [(answer.status_code, answer.json()["id"]) for answer in again] == [(200, n) for n in (1, *later)]
        assert wms.get("/v1/jobs/ref:order%2F17").json()["state"] == "done"
        assert wms.get("/v1/figures/jobs", params={"period": "all"}).json()["rows"][0][0] == 1
        assert wms.post("/v1/jobs/ref:w4/cancel").json()["outcome"] == "changed"
        heard += follow(wms, heard[-1]["id"], lambda event: event["what"] == "cancelled")
        assert heard == wms.get("/v1/events", params={"after": 0}).json()["events"][: len(heard)]
        assert [event["what"] for event in heard if event["type"] == "station"] == ["started"] * 2
        served.end(signal.SIGTERM)
        assert served.process.returncode == 0


def test_the_station_runs_without_its_port_and_gets_its_api_back_whenever_it_can(tmp_path):
    with ExitStack() as stack:
        port = (taken := stack.enter_context(socket.create_server(("127.0.0.1", 0)))).getsockname()[1]
        served = stack.enter_context(ServedApi(write_site(tmp_path, port=port), f"http://127.0.0.1:{port}"))
        served.until("is running").until("address already in use")
        taken.close()
        served.until("API listens")
        threads = Path(f"/proc/{served.process.pid}/task").glob("*/children")
        children = [child for file in threads for child in file.read_text().split()]
        (api,) = (child for child in children if b"console.api" in Path(f"/proc/{child}/cmdline").read_bytes())
        os.kill(int(api), signal.SIGKILL)
        served.until("started again")
        eventually(served.is_listening, 120)
        assert stack.enter_context(served.client()).get("/v1/robots").status_code == 200


def test_concurrent_posts_of_a_ref_make_one_job_and_a_bad_one_spoils_no_other(wms):
    bodies = [LATER | {"ref": f"race {number % 10}"} for number in range(80)]
    bodies[3::20] = [{"skill": "deliver", "args": {"pickup": "a", "dropoff": "a"}}] * 4
    with ThreadPoolExecutor(40) as pool:
        answers = list(pool.map(lambda body: wms.post("/v1/jobs", json=body), bodies))
    assert sorted(answer.status_code for answer in answers) == [200] * 66 + [201] * 10 + [422] * 4
    assert len({(answer.json()["ref"], answer.json()["id"]) for answer in answers if answer.is_success}) == 10


def test_every_route_needs_a_token_and_a_reader_cannot_propose(served, wms):
    paths = wms.get("/openapi.json").json()["paths"]
    routes = [(method, path) for path, methods in paths.items() for method in methods] + [("get", "/openapi.json")]
    for header in ({}, {"Authorization": "Bearer"}, {"Authorization": f"Bearer {TOKENS['WMS_TOKEN']}x"}):
        with httpx.Client(base_url=served.url, headers=header, trust_env=False) as stranger:
            assert {stranger.request(*route).status_code for route in routes} == {401}
    with served.client("GRAFANA_TOKEN") as reader:
        assert reader.post("/v1/jobs", json=LATER).status_code == 403
        assert [robot["id"] for robot in reader.get("/v1/robots").json()["robots"]] == ["r1", "r2"]
    assert not any(word in path for path in paths for word in ("confirm", "resume"))


def test_the_description_and_the_figures_follow_the_declarations(wms):
    job = wms.get("/openapi.json").json()["paths"]["/v1/jobs"]["post"]["requestBody"]["content"]["application/json"]
    skills = {each["title"]: each for each in job["schema"]["properties"]["args"]["anyOf"]}
    assert skills["deliver in yard"]["properties"]["pickup"]["enum"] == ["a", "b", "c", "d"]
    assert [skill["name"] for skill in wms.get("/v1/skills").json()["skills"] if skill["approved"]] == ["deliver"]
    listed = wms.get("/v1/figures").json()["figures"]
    assert [figure["name"] for figure in listed] == list(FIGURES)
    assert wms.get(f"/v1/figures/{listed[-1]['name']}").json()["columns"] == listed[-1]["columns"]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b'{"skil": "deliver"}', 422, "Did you mean `skill`?"),
        (b'{"skill": "goto", "skill": "dock"}', 422, "duplicate key"),
        (b'{"skill": "goto", "in_s": NaN}', 422, "not JSON"),
        (b'{"skill": "goto", "args": {"cell": ' + b"[" * 20 + b"]" * 20 + b"}}", 422, "nested"),
        (b"[" * 5000, 422, "not JSON"),
        (b" " * 9000, 413, "8,192 bytes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_is_refused_with_its_cause(wms, body, status, cause):
    answer = wms.post("/v1/jobs", content=body)
    assert (answer.status_code, cause in answer.json()["detail"]) == (status, True), answer.text


def test_a_token_that_is_sent_in_the_wrong_place_is_neither_kept_nor_repeated(served, wms):
    token = TOKENS["GRAFANA_TOKEN"]
    spoken = {"skill": "play_audio", "robot": "r1", "args": {"text": f"say {token}"}}
    bodies = [LATER | {"ref": token}, LATER | {"robot": token}, {"skill": token}, {token: 1}, spoken]
    bodies += [LATER | {"robot": "x" * 20 + token}, {"skill": "goto", "args": {"place": token}}]
    answers = [wms.post("/v1/jobs", json=body) for body in bodies]
    assert [answer.status_code for answer in answers] == [422, 422, 422, 422, 201, 422, 422]
    answers += [wms.get(path) for path in (f"/v1/jobs/{token}", f"/v1/figures/{token}", f"/{token}", "/metrics")]
    answers += [wms.get("/v1/jobs?limit=500"), wms.get("/v1/events?after=0")]
    files = [path.read_bytes() for path in served.site.parent.rglob("*") if path.is_file()]
    assert any(b"say [hidden]" in content for content in files)
    assert not any(token[:16].encode() in content for content in (*files, *(answer.content for answer in answers)))


def test_prometheus_parses_the_metrics(served, wms):
    from prometheus_client.parser import text_string_to_metric_families

    assert wms.post("/v1/jobs", json={"skill": "goto", "args": {"place": "d"}}).json()["state"] == "proposed"
    proposed = sum(job["state"] == "proposed" for job in wms.get("/v1/jobs?limit=500").json()["jobs"])
    with served.client("GRAFANA_TOKEN") as reader:
        families = text_string_to_metric_families(reader.get("/metrics").text)
    values = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert values["watchfloor_jobs_open", "proposed"] == proposed
    assert 0.5 < values["watchfloor_robot_battery_ratio", "r2"] <= 0.8
    assert values["watchfloor_api_calls_total", "wms", "propose_job", "201"] >= 1


def test_a_caller_at_its_limits_can_still_stop_and_holds_up_no_other(served, wms):
    with ExitStack() as stack:
        flooder = stack.enter_context(served.client("GRAFANA_TOKEN", limits=httpx.Limits(max_connections=None)))
        streams = [stack.enter_context(flooder.stream("GET", "/v1/events/stream")) for _ in range(9)]
        assert [stream.status_code for stream in streams] == [200] * 8 + [429]
        for _ in range(50):
            stack.enter_context(socket.create_connection(("127.0.0.1", httpx.URL(served.url).port))).send(b"GET /v1")
        pool = stack.enter_context(ThreadPoolExecutor(100))
        reads = [pool.submit(flooder.get, "/v1/figures/utilisation") for _ in range(200)]
        eventually(lambda: any(read.done() and read.result().status_code == 429 for read in reads))
        stops = [pool.submit(flooder.post, "/v1/stop", json={"target": "r1"}) for _ in range(120)]
        assert wms.get("/v1/jobs").status_code == 200
        stopped = {"robots": [{"id": "r1", "confirmed": True}], "confirmed": True}
        assert [stop.result().json() for stop in stops] == [stopped] * 120

    def has_a_free_place():
        with wms.stream("GET", "/v1/events/stream", headers=flooder.headers) as stream:
            return stream.status_code == 200

    eventually(has_a_free_place)


@pytest.mark.parametrize("body", [b"", b"stop!", b'{"robot": "r1"}', b'{"target": "r9"}', b"x" * 9000], ids=len)
def test_a_stop_that_cannot_be_understood_stops_every_robot(wms, body):
    assert [robot["id"] for robot in wms.post("/v1/stop", content=body).json()["robots"]] == ["r1", "r2"]


def test_schemathesis_finds_no_server_error_and_no_answer_that_the_description_lacks(tmp_path):
    port = free_port()
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    options = f"--seed 18 --max-examples 12 --phases examples,fuzzing --checks {checks} --generation-database none"
    # A stream never ends, and each diagnosis starts a process.
    options += " --exclude-operation-id follow_events --exclude-operation-id diagnose_log --rate-limit 40/s"
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"http://127.0.0.1:{port}/openapi.json"]
    command += [*options.split(), "--header", f"Authorization: Bearer {TOKENS['WMS_TOKEN']}"]
    with ServedApi(write_site(tmp_path, port=port), f"http://127.0.0.1:{port}") as served:
        with served.until("API listens").client() as wms:
            wms.post("/v1/jobs", json=LATER)
        ran = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "Tested: 17" in ran.stdout
    assert not any("Traceback" in log.read_text() for log in tmp_path.rglob("station.log"))
