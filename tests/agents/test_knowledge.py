import pytest

from agents.knowledge import SIGNATURES, Regex, load_layers, toml_reader
from backends.errors import InputError
from robots.site.table import Table


class Rule(Table):
    when: Regex


def test_the_sites_files_come_after_the_shipped_ones_in_order_of_name(tmp_path):
    for name in ("shipped", "analyst-b", "analyst-a", "other"):
        (tmp_path / f"{name}.toml").write_text(f"when = '{name}'")
    layers = load_layers([tmp_path / "shipped.toml"], tmp_path, SIGNATURES, toml_reader(Rule))
    assert [layer.content.when for layer in layers] == ["shipped", "analyst-a", "analyst-b"]
    assert load_layers([], None, SIGNATURES, toml_reader(Rule)) == []


def test_a_mistake_names_its_file_and_key(tmp_path):
    (tmp_path / "analyst.toml").write_text("when = '('")
    with pytest.raises(InputError, match=r"analyst\.toml.*when.*not a regular expression"):
        load_layers([], tmp_path, SIGNATURES, toml_reader(Rule))
