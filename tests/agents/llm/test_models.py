import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from agents.llm.models import Models, usage_line
from backends.chat import client
from backends.chat.protocol import Usage
from backends.errors import InputError
from robots.core.text import redact
from robots.loader.site import load_site
from robots.site.settings import ModelSettings
from tests.support.scripted_chat import ScriptedServer, ServerReply

ARRANGED = {
    "backend": "openai",
    "name": "small",
    "base_url": "http://127.0.0.1:1/v1",
    "reasoning_tokens": 100,
    "named": {"deep": {"backend": "anthropic", "name": "large", "base_url": "http://127.0.0.1:1"}},
    "agents": {"Analyst": {"model": "deep", "reasoning_tokens": 4000}, "planner": "builtin"},
}


@pytest.fixture
def models(site):
    return lambda **table: Models(replace(site, model=ModelSettings.model_validate(table)))


@pytest.fixture
def endpoints(monkeypatch):
    """What each model would be reached with. None of them is called."""
    made = []
    monkeypatch.setattr(client, "ChatClient", made.append)
    return made


def test_a_site_without_a_model(site):
    models = Models(site)
    assert (models.for_agent("dialogue"), models.names(), models.label()) == (None, ("builtin",), "built in")
    assert [ok for _, ok, _ in models.check()] == [True]


def test_each_agent_has_its_model_until_the_console_switches(models):
    models = models(**ARRANGED)

    def chosen():
        return [getattr(models.for_agent(agent), "name", None) for agent in ("dialogue", "analyst", "planner")]

    assert (models.names(), models.label()) == (("builtin", "default", "deep"), "small +1")
    for name, names in (("DEEP", ["large"] * 3), ("builtin", [None] * 3), ("default", ["small", "large", None])):
        models.switch(name)
        assert chosen() == names
    with pytest.raises(ValueError, match="Did you mean `deep`"):
        models.switch("deap")


def test_each_agent_has_its_reasoning_budget(models, endpoints):
    for agent in ("dialogue", "analyst"):
        models(**ARRANGED).for_agent(agent)
    assert [endpoint.reasoning_tokens for endpoint in endpoints] == [100, 4000]


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ({}, "usual-key-1234"),
        ({"base_url": "http://127.0.0.1:1/v1"}, ""),
        ({"base_url": "https://api.openai.com.example/v1"}, ""),
        ({"base_url": "http://127.0.0.1:1/v1", "api_key_env": "OWN_KEY"}, "own-key-5678"),
    ],
)
def test_the_usual_key_is_for_the_hosted_service_alone(models, endpoints, monkeypatch, table, key):
    monkeypatch.setenv("OPENAI_API_KEY", "usual-key-1234")
    monkeypatch.setenv("OWN_KEY", "own-key-5678\n")
    models(backend="openai", name="m", **table).for_agent("solver")
    assert endpoints[0].key == key
    assert not key or (redact(key) != key and key not in repr(endpoints[0]))


def test_the_check_says_what_to_mend(site, models):
    with ScriptedServer(ServerReply("model `scripted` not found", status=404), "ready") as server:
        (_, ok, text), (_, mended, _) = (next(Models(server.site(site)).check()) for _ in range(2))
        ((_, keyed, lacking),) = Models(server.site(site, api_key_env="UNSET_KEY")).check()
    assert (ok, mended, keyed, len(server.requests)) == (False, True, False, 2)
    assert "not found" in text and "Check `name`" in text and "set the variable UNSET_KEY" in lacking


def test_flags_choose_one_model_and_carry_no_key_to_another_server():
    own = ModelSettings.model_validate({**ARRANGED, "api_key_env": "OWN_KEY"})
    assert own.with_flags(None, None, None) is own
    for other in (own.with_flags("anthropic", "m", None), own.with_flags(None, None, "http://127.0.0.1:2/v1")):
        assert other.api_key_env is None and other.base_url != own.base_url
    assert own.with_flags(None, "other", None).api_key_env == "OWN_KEY"
    assert own.with_flags(None, "deep", None).name == "large"
    assert {agent.model for agent in own.with_flags("builtin", None, None).agents.values()} == {"default"}
    assert ModelSettings().with_flags(None, "m", "http://127.0.0.1:2/v1").backend == "openai"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ('base_url = "localhost:11434"', "such as http://"),
        ('base_url = "http://me:hunter22@127.0.0.1/v1"', "no password"),
        ("input_price = 3", "both"),
        ("timeout_s = 0", "timeout_s"),
        ('agents.analyst = "deep"', "none of: builtin, default"),
        ('agents.anlyst = "builtin"', "anlyst"),
        ('named.builtin = { backend = "openai", name = "m" }', "cannot name"),
    ],
)
def test_a_bad_table_is_refused(site_file, lines, cause):
    with pytest.raises(InputError, match=cause) as raised:
        load_site(site_file(append=f"\n[model]\n{lines}\n"))
    assert "hunter22" not in str(raised.value)


def test_no_sdk_is_imported_until_a_model_is_asked():
    code = (
        "import sys, agents.llm.models as m, robots.site.settings as s, types;"
        "table = s.ModelSettings(backend='anthropic', name='m', base_url='http://127.0.0.1:1');"
        "assert m.Models(types.SimpleNamespace(model=table)).label() == 'm';"
        "assert not {'openai', 'anthropic', 'httpx2'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_usage_line():
    assert usage_line("m", Usage(1.26, 1200, 34, 0.00412)) == "m · 1.3 s · 1,200 → 34 tokens · $0.0041"
    assert usage_line("m", Usage(30)) == "m · 30.0 s"


def test_the_example_in_the_docs_loads(site_file):
    page = (Path(__file__).parents[3] / "docs/reference/models.md").read_text(encoding="utf-8")
    site = load_site(site_file(append="\n" + page.split("```toml")[1].split("```")[0]))
    assert Models(site).names() == ("builtin", "default", "deep")
