import pytest

from backends.errors import InputError
from console.api.credentials import Tokens
from console.cli.site_checks import _api
from robots.core.text import redact
from robots.loader.site import load_site
from tests.support.served_api import TOKENS, write_site


def test_the_api_is_off_unless_the_site_turns_it_on_and_then_on_loopback(site, cli, tmp_path):
    assert (site.api.port, site.api.callers) == (None, {})
    assert cli("mcp").status == 2
    assert load_site(write_site(tmp_path, port=8470)).api.url == "http://127.0.0.1:8470"


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"address": "0.0.0.0"}, "needs `tls_cert` and `tls_key`"),
        ({"address": "::"}, "needs `tls_cert` and `tls_key`"),
        ({"address": "127.0.0.1:8470"}, "api.address"),
        ({"tls_key": "key.pem"}, "give both"),
        ({"callers": {}}, "needs a caller"),
        ({"callers": {"wms": {"access": "confirm", "token_env": "T"}}}, "api.callers.wms.access"),
        ({"callers": {"wms": {"token_env": "an-actual-token"}}}, "not the secret itself"),
    ],
)
def test_an_unsafe_table_is_refused(tmp_path, keys, cause):
    with pytest.raises(InputError, match=cause):
        load_site(write_site(tmp_path, port=8470, **keys))


@pytest.mark.parametrize(
    ("other", "callers", "cause"),
    [("", ["wms"], "is not set"), ("x7q", ["wms"], "16 to 512"), (TOKENS["WMS_TOKEN"], [], "the same as another")],
)
def test_a_token_that_is_missing_weak_or_shared_admits_nobody(tmp_path, monkeypatch, other, callers, cause):
    monkeypatch.setenv("WMS_TOKEN", TOKENS["WMS_TOKEN"])
    monkeypatch.setenv("GRAFANA_TOKEN", other)
    site = load_site(write_site(tmp_path, port=8470))
    assert redact(f"sent {TOKENS['WMS_TOKEN']}") == "sent [hidden]"
    tokens = Tokens(site.api)
    assert (tokens.callers, tokens.caller_of(other)) == (callers, None)
    assert cause in tokens.problems[-1]


def test_doctor_names_a_missing_extra_certificate_token_and_folder(tmp_path, monkeypatch):
    def problems(**keys):
        findings = _api(load_site(write_site(tmp_path, port=8470, **keys)))
        return " ".join(finding.text for finding in findings if finding.verdict == "problem")

    monkeypatch.setenv("WMS_TOKEN", TOKENS["WMS_TOKEN"])
    monkeypatch.setenv("GRAFANA_TOKEN", TOKENS["GRAFANA_TOKEN"])
    monkeypatch.setattr("console.api.credentials.find_spec", lambda name: None)
    assert "the extra `api`" in problems()
    monkeypatch.setattr("console.api.credentials.find_spec", lambda name: True)
    assert problems() == ""
    assert "No such file" in problems(tls_cert="cert.pem", tls_key="key.pem")
    assert "not a PEM certificate" in problems(tls_cert="yard.txt", tls_key="yard.txt")
    assert "no folder" in problems(logs="logs")
    monkeypatch.delenv("WMS_TOKEN")
    assert "WMS_TOKEN is not set" in problems()
