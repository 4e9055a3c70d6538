import pytest

from console.cli.main import COMMANDS
from console.protocol.home import DEMO_SITE, find_home
from robots.loader.site import load_site


def test_init_writes_a_site_that_doctor_passes_and_that_becomes_the_default(cli, tmp_path):
    assert find_home().site == DEMO_SITE
    assert cli("init", tmp_path / "plant").status == 0
    assert find_home().site == tmp_path / "plant" / "site.toml"
    checked = cli("doctor", "--json")
    assert checked.status == 0
    assert {"site", "store", "runner-1"} <= {finding["subject"] for finding in checked.lines}


def test_init_approves_charging_and_parking_and_nothing_else(cli, tmp_path):
    cli("init", path := tmp_path / "site.toml")
    (approval,) = load_site(path).approvals
    assert (approval.sources, approval.skills) == ({"charging", "parking"}, {"dock", "goto"})


def test_the_commented_settings_of_the_template_are_valid_too(cli, tmp_path):
    cli("init", path := tmp_path / "site.toml")
    head, _, approval = path.read_text().partition("# [[approvals]]")
    for key in ("language", "timezone", "proposal_s", "limits", "address"):
        head = head.replace(f"# {key} =", f"{key} =")
    path.write_text(head + "[[approvals]]" + approval.replace("\n# ", "\n"))
    assert cli("doctor").status == 0


def test_init_overwrites_nothing(cli, tmp_path):
    (path := tmp_path / "site.toml").write_text("mine")
    assert cli("init", path).status == 2
    assert path.read_text() == "mine"


def test_doctor_gives_one_line_for_a_mistake(cli, site_file):
    path = site_file(('zone = "mall"', 'zone = "mal"'))
    ran = cli("doctor", "--site", path)
    line = f"{path}: robots.courier-1.zone: there is no zone `mal`. Did you mean `mall`?\n"
    assert (ran.status, ran.out, ran.err) == (2, f"PROBLEM site: {line}", f"watchfloor: {line}")


def test_doctor_finds_an_unset_secret_and_a_walled_off_place(cli, site_file):
    path = site_file(('kind = "legged"', 'kind = "legged"\nsecret_env = { password = "NOT_SET_ANYWHERE" }'))
    floor = path.with_name("mall.txt")
    floor.write_text(floor.read_text().replace("###..###", "########", 1))
    ran = cli("doctor", "--site", path)
    assert ran.status == 1
    assert "NOT_SET_ANYWHERE" in ran.out
    assert "no route leads from its start to food court" in ran.out


def test_the_site_is_the_flag_then_the_variable_then_the_default_and_each_has_its_own_state(cli, tmp_path, monkeypatch):
    flagged, named, default = (tmp_path / name / "site.toml" for name in "abc")
    for path in (flagged, named, default):
        cli("init", path)
    homes = [find_home()]
    monkeypatch.setenv("WATCHFLOOR_SITE", str(named))
    homes += [find_home(), find_home(flagged), find_home(demo=True)]
    assert [home.site for home in homes] == [default, named, flagged, DEMO_SITE]
    assert len({home.folder for home in homes}) == 4
    monkeypatch.delenv("WATCHFLOOR_HOME")
    assert find_home(flagged).folder.parent == flagged.parent


@pytest.mark.parametrize("arguments", [["nonsense"], ["drill"], ["doctor", "--site", "missing.toml"], []])
def test_bad_usage_is_one_line_and_exit_2(cli, arguments):
    ran = cli(*arguments)
    assert (ran.status, ran.out, ran.err.count("\n")) == (2, "", 1)


def test_the_help_lists_every_command(cli):
    assert all(f"  {name} " in cli("--help").out for name in COMMANDS)
