from dataclasses import replace

import pytest

from agents.language.parser.builtin import Understanding
from backends.errors import InputError
from robots.loader.site import load_site
from robots.plugin import PlaceName, Quantity, Skill, msg, sends

OWN = (
    "cut the grass",
    "release the parking brake",
    "hold the door",
    "turn off the lights",
    "end the tour",
    "wait for the lift",
    "cancel the alarm",
    "disable the beacon",
    "reset the emergency stop",
)
MISSION = "version: 1\nname: errand\nsummary: An errand\nphrases: {}\nsteps:\n  - do: dock\n"


def with_skills(site, *phrases):
    """The demo, in which a plugin has given the forklift a skill for each phrase."""
    known = {
        "seconds": Quantity("seconds", "s", lambda robot: 60, ask=msg("For how long?")),
        "place": PlaceName("place", ask=msg("Where?")),
    }
    skills = [
        Skill(
            f"own_{letter}",
            "A plugin's skill",
            (phrase,),
            lambda args: msg("do it"),
            sends("wait", 1),
            arguments=tuple(argument for name, argument in known.items() if f"{{{name}}}" in phrase),
        )
        for letter, phrase in zip("abcdefghijklmn", phrases, strict=False)
    ]
    robot = site.robots["forklift-1"]
    kind = replace(robot.kind, skills=(*robot.kind.skills, *skills))
    robot = replace(robot, kind=kind, skills={**robot.skills, **{skill.name: skill for skill in skills}})
    return replace(site, robots={**site.robots, robot.id: robot})


@pytest.fixture(scope="module")
def extended(site):
    site = with_skills(site, *OWN, "cut the hedge for {seconds}", "hold at {place}", "release the brake")
    return site, Understanding(site)


@pytest.fixture
def shift(start_shift, extended):
    return start_shift(extended[0], understanding=extended[1])


@pytest.mark.parametrize("form", ["{}", "forklift, {}", "please {} now", "{}!", "tell the forklift to {}"])
def test_a_declared_phrase_means_its_own_skill(shift, form):
    for letter, phrase in zip("abcdefghi", OWN, strict=True):
        turn = shift.say(form.format(phrase))
        assert (turn.kind, [action.skill for action in turn.actions]) == ("proposal", [f"own_{letter}"]), phrase


@pytest.mark.parametrize(
    ("said", "skill", "args"),
    [
        ("cut grass", "own_a", {}),
        ("release the brake", "own_l", {}),
        ("forklift cut the hedge for 5 seconds", "own_j", {"seconds": 5}),
        ("forklift hold at the truck", "own_k", {"place": "truck"}),
    ],
)
def test_such_a_phrase_takes_its_arguments(shift, said, skill, args):
    assert [(action.skill, action.args) for action in shift.say(said).actions] == [(skill, args)]


@pytest.mark.parametrize(
    "cry",
    [
        *("cut!", "cut it", "cut the power", "cut the motors", "brake!", "hit the brakes", "hold", "hold the forklift"),
        *("emergency stop", "turn off the forklift", "stop, don't cut the grass", "cut the grass. STOP"),
        *("stop cutting the grass", "release the brake no stop", "hit the emergency stop", "end it all"),
    ],
)
def test_a_cry_for_a_stop_in_the_same_words_still_stops(shift, cry):
    turn = shift.say(cry)
    assert turn.kind == "stopped" and "forklift-1" in [action.robot for action in turn.actions]


@pytest.mark.parametrize(
    "phrase",
    [
        *("stop the music", "freeze", "cut the power", "hold it", "hold the forklift", "pause for {seconds}"),
        *("do not move", "turn off the motors", "press the emergency stop", "apply the brake"),
    ],
)
def test_a_plugin_cannot_take_a_cry_for_a_stop(site, phrase):
    with pytest.raises(InputError, match=r"the plugin for `forklift`, skill `own_a`: .* is taken for a stop"):
        Understanding(with_skills(site, phrase))


def test_the_phrase_of_a_mission_is_its_own_or_refused_with_its_line(site_file, start_shift, cli):
    mission = (path := site_file()).parent / "missions" / "errand.yaml"
    mission.write_text(MISSION.format("[end the day, drive to the end]"))
    assert [action.skill for action in start_shift(load_site(path)).say("courier 1, end the day").actions] == ["errand"]
    mission.write_text(MISSION.format("halt the tour"))
    (drills := path.with_name("drills.jsonl")).write_text('{"say": ["hello"]}')
    ran = cli("drill", drills, "--site", path)
    assert ran.status == 2 and "errand.yaml: line 4: “halt the tour” is taken for a stop" in ran.err


def test_a_sites_own_words_are_their_skills_or_refused(site, start_shift, tmp_path):
    (words := tmp_path / "languages" / "en.toml").parent.mkdir()
    site = replace(site, knowledge=tmp_path)
    words.write_text('[phrases]\ndock = "end your round"')
    assert [action.skill for action in start_shift(site).say("courier 1, end your round").actions] == ["dock"]
    for table in ("phrases", "synonyms"):
        words.write_text(f'[{table}]\ndock = "power down"')
        with pytest.raises(InputError, match=rf"{table}\.dock: “power down” is taken for a stop"):
            Understanding(site)
