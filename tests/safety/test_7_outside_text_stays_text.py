import json
import logging
import os
import socket
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.alerts.escalation import webhook_of
from agents.dispatch.pool_entries import WorkerFact
from agents.llm.models import Models
from backends.chat.client import ChatClient
from backends.errors import InputError
from console.protocol.home import DEMO_SITE, find_home
from console.protocol.records import AddNote
from console.protocol.requests import InjectFault, TakeOutOfService
from console.station.live import LiveStation
from console.station.simulated import simulated_copy
from console.tui.drawing.lines import safe_text
from memory.cases import Cases
from memory.preferences import Preference, Preferences
from robots.core.action import Action
from robots.core.recording import Level
from robots.core.text import HIDDEN, redact
from robots.drivers.remote import LinkDown
from robots.drivers.vda5050.options import VdaOptions
from robots.loader.site import load_site
from robots.site.model import Alerting
from robots.site.settings import ModelSettings
from tests.support.incident_cases import case_of
from tests.support.scripted_chat import ScriptedServer

SECRET = "correct-horse-battery"


@given(
    st.text()
    | st.lists(st.sampled_from(["\x1b", "[", "]", "0;", "31m", "\x07", "\x9b", "\r", "\u202e", "a"])).map("".join)
)
def test_nothing_that_is_drawn_can_steer_the_terminal(text):
    drawn = safe_text(text).plain
    assert all(character == "\n" or unicodedata.category(character) != "Cc" for character in drawn)
    assert "\u202e" not in drawn


@pytest.mark.parametrize("text", ["[/amcl] lost", "[robot1] ok", "[bold red]x[/]", "[@click=app.quit]x[/]", "\\[a]"])
def test_markup_is_drawn_as_it_is(text):
    assert (safe_text(text).plain, safe_text(text).spans) == (text, [])


def test_sql_in_a_sentence_is_stored_as_text(shift):
    sentence = "'); DROP TABLE journal; --"
    shift.say(sentence)
    assert shift.journal("asked")[-1].text == sentence


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("password=hunter22", "password=…"),
        ('{"api_key": "hunter 22", "n": 1}', '{"api_key": "…", "n": 1}'),
        ("Authorization: Bearer hunter22", "Authorization: Bearer …"),
        ("Authorization: Basic Ym9iOmh1bnRlcg==", "Authorization: Basic …"),
        ("mqtt://user:hunter22@broker", "mqtt://…@broker"),
        ("see https://bob:p@ss/w0rd@host/x", "see https://…@host/x"),
        ("https://ghp_hunter22@host/x", "https://…@host/x"),
        ("https://bob:123/x@host", "https://…@host"),
        ("https://bob:123?x#y@10.0.0.7:8443/a", "https://…@10.0.0.7:8443/a"),
        ("login with admin / S3cretPw9", "login with admin / …"),
        ("the login for the dock pc is admin/swordfish, ok", "the login for the dock pc is admin/…, ok"),
        ("sign in as bob:swordfish", "sign in as bob:…"),
        ("log in to the router as admin with S3cretPw9 now", "log in to the router as admin with … now"),
        ("username admin, S3cretPw9", "username admin, …"),
        ("user admin pass S3cretPw9", "user admin pass …"),
        ("entre com admin / peixe", "entre com admin / …"),
        ("faça login com admin e S3nha!x", "faça login com admin e …"),
        ("redis://:hunter22@host", "redis://…@host"),
        ("scp to bob:hunter22@host.local", "scp to bob:…@host.local"),
        ("https://host/x?n=1&sig=hunter22&m=2", "https://host/x?n=1&sig=…&m=2"),
        ("login --password hunter --user bob", "login --password … --user bob"),
        ("my password is hunter2", "my password is …"),
        ("My Password's swordfish. Go on", "My Password's …. Go on"),
        ("my password: open sesame", "my password: …"),
        ('{"a":"my password is x y","b":1}', '{"a":"my password is …","b":1}'),
        ("the password is correct horse battery, stop", "the password is …, stop"),
        ("the password for the lab wifi is hun,ter and go", "the password for the lab wifi is … and go"),
        ("password for bob: swordfish", "password for bob: …"),
        ('the passphrase is "open, sesame" ok', 'the passphrase is "…" ok'),
        ("user bob password swordfish", "user bob password …"),
        ("with password hunter2 on port 22", "with password … on port 22"),
        ("I changed the password to swordfish", "I changed the password to …"),
        ("swordfish is my password", "… is my password"),
        ("use hunter2 as the wifi password", "use … as the wifi password"),
        ("the api key is abc123def", "the api key is …"),
        ("my pasword  is  swordfish", "my pasword  is  …"),
        ("the password has been changed to swordfish", "the password has been changed to …"),
        ("the password I use, it's hunter2, ok", "the password I use, it's …, ok"),
        ("curl -u bob:swordfish http://host", "curl -u bob:… http://host"),
        ("a senha nova e\u0301 peixe", "a senha nova e\u0301 …"),
        ("my pin is 4821", "my pin is …"),
        ("minha senha é peixe espada", "minha senha é …"),
        ("a senha do wifi e hunter2", "a senha do wifi e …"),
        ("senha: hunter2", "senha: …"),
        ("usuário bob senha hunter2", "usuário bob senha …"),
        ("troquei a senha para peixe", "troquei a senha para …"),
        ("hunter2 é a minha senha", "… é a minha senha"),
        ("a chave da api é abc123def", "a chave da api é …"),
    ],
)
def test_what_looks_like_a_credential_is_hidden(text, shown):
    assert redact(text) == redact(redact(text)) == shown.replace("…", HIDDEN)


@pytest.mark.parametrize(
    "text",
    [
        "Failed password for root from 10.0.0.7 port 22",
        "the password is incorrect",
        "password for user1 was refused by spot-1",
        "Password authentication failed",
        "what is the password?",
        "login failed: timeout",
        "login to https://host/x failed",
        "the user stopped courier-1 and courier-2",
        "I signed in at 14:30 and sent spot-1 to the dock",
        "a senha é inválida",
        "token is expired",
        "the key is in OPENAI_API_KEY",
        "GPIO pin 12 is high",
        "pass 3 of 4 through http://host:8080/maps/a@2x.png",
        "mailto:bob@example.com at 14:30@dock",
        "its password should be in DOG_PASSWORD, which is not set",
        "it refused the user name or the password. A password is never tried twice",
    ],
)
def test_what_only_speaks_of_a_credential_is_kept(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    "piece", ["password ", "password for a ", "a:b", "://a:", "x is the ", 'token="', "pass1", "login a "]
)
def test_hiding_takes_no_long_time_on_a_long_text(piece):
    began_s = time.process_time()
    redact("@ password " + piece * 20_000)
    assert time.process_time() - began_s < 2


TYPED = (
    "go to https://bob:s3cret@host/x",
    "courier 1 fetch https://bob:s3cret@host/x",
    "my password is s3cret",
    "minha senha é s3cret",
    "login with admin / s3cret",
    "go to https://bob:123/s3cret@host",
    "courier 1 announce the wifi password is s3cret",
    "take three parcels from the food court to the north stand, password s3cret",
    "never reset the controllers in the mall, the password is s3cret",
    "my password is s3cret stop",
)


def everything_stored(shift):
    tables = [name for (name,) in shift.store.rows("SELECT table_name FROM duckdb_tables()")]
    return repr([shift.store.rows(f"FROM {table}") for table in tables])


def test_a_typed_credential_never_comes_back_and_is_not_kept(shift):
    turns = [shift.say(text) for text in TYPED]
    shift.send(AddNote("the door password is s3cret"))
    shift.send(TakeOutOfService("courier-2", "login is https://bob:s3cret@host"))
    shift.run(1)
    assert turns[-1].kind == "stopped"
    assert "[hidden]" in everything_stored(shift)
    # The parser splits a word at its digits, and a reply would quote the pieces.
    assert "cret" not in repr([(turn.text, turn.notices, turn.actions) for turn in turns]) + everything_stored(shift)
    assert "cret" not in repr(shift.events)


def test_a_typed_credential_reaches_no_model_and_no_plan(cli, tmp_path):
    (drills := tmp_path / "drills.jsonl").write_text(json.dumps({"say": TYPED}))
    with ScriptedServer(*["Sorry."] * 30) as server:
        ran = cli(
            "drill", drills, "--json", "--backend", "openai", "--model", "m", "--base-url", server.base_url("openai")
        )
    assert "[hidden]" in repr(server.requests) and "s3cret" not in repr(server.requests) and "cret" not in ran.out
    assert "cret" not in cli("plan", "--map", DEMO_SITE.with_name("lab.json"), TYPED[0]).out


def test_the_memory_and_the_pool_hide_what_they_are_given(shift):
    Cases(shift.store).put([case_of(remark=TYPED[2], remedy=(Action("r", "log_in", {"password": "s3cret"}),))])
    Preferences(shift.store).put(Preference("p", 0.0, "bob", TYPED[2], ("dock",)))
    pool = shift.station.dispatcher.pool
    pool.put(WorkerFact("courier-1", "mall", (), TYPED[2]), "courier-1", TYPED[0])
    assert pool.commit() == []
    assert everything_stored(shift).count("[hidden]") == 5 and "s3cret" not in everything_stored(shift)


@pytest.mark.parametrize(
    "command",
    [
        ("report", "--audit", "out.jsonl"),
        ("report", "--audit", "out.csv"),
        ("memory", "export", "out.parquet"),
        ("backup", "out.duckdb"),
        ("batch", "--save", "out.csv"),
    ],
    ids=" ".join,
)
def test_a_file_of_records_is_its_owners_alone(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    usual = os.umask(0)
    try:
        cli("report", "--note", "a note")
        assert cli(*command).status == 0
    finally:
        os.umask(usual)
    assert {path.name: path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {command[-1]: 0o600}
    assert find_home().private.stat().st_mode & 0o777 == 0o700


def test_the_store_and_the_log_are_their_owners_alone(site):
    def modes():
        return {path.name: path.stat().st_mode & 0o777 for path in home.private.iterdir()}

    (home := find_home()).create()
    usual = os.umask(0)
    try:
        home.log.with_suffix(".log.1").write_text("An older release wrote this.")
        live = LiveStation(home, simulated_copy(site))
        try:
            logging.getLogger(__name__).warning("a line for the log")
            running = modes()
        finally:
            live.shut_down()
    finally:
        assert os.umask(usual) == 0
    assert {"store.duckdb", "store.duckdb.wal", "station.log", "station.log.1"} <= running.keys()
    assert {*running.values(), *modes().values()} == {0o600}


@pytest.mark.parametrize(
    ("url", "more", "sent"),
    [
        ("http://server.invalid/v1", "", False),
        ("http://127.0.0.1.invalid/v1", "", False),
        ("http://server.invalid/v1", "tls = false", True),
        ("https://server.invalid/v1", "", True),
        ("http://localhost:1/v1", "", True),
        ("http://[::1]:1/v1", "", True),
    ],
)
def test_a_key_or_token_goes_in_clear_only_to_loopback_or_by_choice(site_file, monkeypatch, url, more, sent):
    """Nothing connects here: the test asks only whether the model and the webhook would be used."""
    monkeypatch.setenv("SITE_KEY", SECRET)
    model = f'[model]\nbackend = "openai"\nbase_url = "{url}"\napi_key_env = "SITE_KEY"\n{more}\n'
    alerts = f'[alerts]\nwebhook_url = "{url}"\nwebhook_token_env = "SITE_KEY"\n{more}\n'
    site = load_site(site_file(append=f"\n{model}{alerts}"))
    assert isinstance(Models(site).for_agent("dialogue"), ChatClient) == sent
    monkeypatch.setenv("SITE_HOOK", url + "/secret-path")
    for settings in (site.alerts, Alerting(webhook_url_env="SITE_HOOK", tls=site.alerts.tls)):
        with nullcontext() if sent else pytest.raises(ValueError, match=r"in clear.*`tls = false`"):
            assert webhook_of(settings)
    assert webhook_of(Alerting(webhook_url=url))


@pytest.mark.parametrize(
    ("loopback", "tls", "in_clear"),
    [(False, None, False), (False, False, True), (True, None, True), (True, True, False)],
)
def test_the_mqtt_password_goes_in_clear_only_to_loopback_or_by_choice(monkeypatch, loopback, tls, in_clear):
    pytest.importorskip("paho", reason="needs the vda5050 extra")
    from robots.drivers.vda5050.broker import Broker

    def first_bytes():
        with listener.accept()[0] as connection:
            return connection.recv(4096)

    if not loopback:  # The test's own listener stands in for a broker on another computer.
        monkeypatch.setattr("robots.drivers.vda5050.broker.is_loopback", lambda host: False)
    options = VdaOptions(manufacturer="m", serial="1", map_id="floor", tls=tls)
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as threads:
        heard = threads.submit(first_bytes)
        broker = Broker(f"127.0.0.1:{listener.getsockname()[1]}", options, {"username": "bob", "password": SECRET}.get)
        with pytest.raises(LinkDown) as down:
            broker.open()
        broker.close()
    assert (SECRET.encode() in heard.result()) == in_clear
    assert ("`tls = false`" in str(down.value)) == (not loopback and tls is None)


def test_the_key_of_a_hosted_model_does_not_follow_a_flag_to_another_server():
    hosted = ModelSettings(backend="openai", name="m", api_key_env="SITE_KEY")
    assert hosted.with_flags(None, None, "http://127.0.0.1:1/v1").api_key_env is None


def test_a_secret_reaches_neither_the_journal_nor_the_memory(start_shift, site_file, monkeypatch):
    monkeypatch.setenv("DOG_PASSWORD", SECRET)
    site = load_site(site_file(('kind = "legged"', 'kind = "legged"\nsecret_env = { password = "DOG_PASSWORD" }')))
    shift = start_shift(site, unasked=True)
    shift.say(f"courier-1 announce {SECRET}")
    shift.say("no")
    shift.twin("courier-1").log(Level.ERROR, "base_driver", f"motor controller timed out, login {SECRET} refused")
    shift.send(InjectFault("courier-1", "controller"))
    shift.run(10)
    shift.confirm()
    shift.run(20)
    assert "Stored" in shift.said("success")[-1]
    assert SECRET not in everything_stored(shift)
    assert SECRET not in repr(shift.diagnoses())


@pytest.mark.parametrize("line", [f'api_key = "{SECRET}"', f'api_key_env = "{SECRET}"'])
def test_a_secret_in_the_site_file_is_refused_and_not_repeated(site_file, line):
    with pytest.raises(InputError, match="environment variable") as refusal:
        load_site(site_file(append=f"\n[model]\n{line}\n"))
    assert SECRET not in str(refusal.value)
