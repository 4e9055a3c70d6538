import re
from dataclasses import replace

import pytest

from agents.language.meaning import DialogueContext, Yes
from agents.language.parser.builtin import Understanding
from backends.errors import InputError
from console.protocol.requests import Say
from console.station.transcripts import MOST_HOTWORD_CHARACTERS, hotwords, voice_view
from robots.loader.site import load_site


def test_hotwords_are_the_sites_names_and_none_is_a_yes(site):
    english, portuguese = (re.split("[,.] ", hotwords(site, code)) for code in ("en", "pt"))
    assert {"courier 4", "food court", "bale", "relocalize"} <= set(english)
    assert "farmácia" in portuguese and "relocalize" not in portuguese
    understanding = Understanding(site)
    reflexes = filter(None, (understanding.reflex(word, DialogueContext({})) for word in english + portuguese))
    assert not any(isinstance(reflex.meaning, Yes) for reflex in reflexes)


def test_a_large_fleet_leaves_room_for_the_places(site):
    large = replace(site, robots={f"amr-{n}": site.robots["courier-1"] for n in range(2000)})
    assert "pharmacy" in hotwords(large, "en")
    wordy = replace(site, voice=site.voice.model_copy(update={"hotwords": [f"{'word' * 9} {n}" for n in range(50)]}))
    assert len(hotwords(wordy, "en")) < MOST_HOTWORD_CHARACTERS + 30 and hotwords(wordy, "en").endswith("Stop.")


def test_a_model_is_a_hub_name_unless_a_folder_beside_the_site_file_has_that_name(site_file):
    path = site_file(('name = "demo"', 'name = "demo"\nlanguage = "pt-BR"'), append='\n[voice]\nmodel = "own/tiny"')
    assert (voice_view(load_site(path)).model, voice_view(load_site(path)).language) == ("own/tiny", "pt")
    (folder := path.parent / "own" / "tiny").mkdir(parents=True)
    assert voice_view(load_site(path)).model == str(folder)


@pytest.mark.parametrize("line", ["limit_s = 31", 'key = "y"', 'language = "--help"', 'speak = "yes"', 'model = " "'])
def test_a_bad_setting_is_named(site_file, line):
    with pytest.raises(InputError, match=rf"voice\.{line.split()[0]}"):
        load_site(site_file(append=f"\n[voice]\n{line}"))


@pytest.mark.parametrize("text", ["Yes.", "Okay.", "Sim.", "Yes, send courier 1 to the pharmacy.", "Go ahead, do it."])
@pytest.mark.parametrize("confidence", [0.0, 0.3, 0.55, float("nan")])
def test_no_unclear_yes_confirms(shift, text, confidence):
    shift.say("send courier-1 to the pharmacy")
    shift.send(Say(text, card=shift.card.id, confidence=confidence))
    assert shift.session.last_turn.kind == "proposal"
    shift.send(Say(text, card=shift.card.id, confidence=1.0))
    assert shift.session.last_turn.kind == "executed"


def test_noise_declines_no_card_and_a_faint_wait_still_stops_what_was_just_sent(shift):
    shift.say("send courier-1 to the pharmacy")
    shift.send(Say("no", card=shift.card.id, confidence=0.1))
    assert shift.say("yes").kind == "executed"
    shift.send(Say("Wait!", confidence=0.1, cut=True))
    assert shift.session.last_turn.kind == "stopped"


def test_the_journal_tells_a_spoken_yes_from_a_typed_one(shift):
    for robot, confidence in (("courier-1", 0.9), ("courier-2", None)):
        shift.say(f"send {robot} to the pharmacy")
        shift.send(Say("Yes.", card=shift.card.id, confidence=confidence))
    shift.send(Say("Stop!", confidence=0.2))
    assert [entry.text for entry in shift.journal("confirmed")] == ["yes, spoken", "yes"]
    assert [entry.detail.get("confidence") for entry in shift.journal("asked")] == [None, 0.9, None, None, 0.2]


@pytest.mark.parametrize(
    ("heard", "robots"),
    [("Pelt the forklift.", 1), ("A bought courier 2.", 1), ("A board all robots.", 7), ("Holt.", 7)],
)
def test_a_transcript_that_sounds_like_a_stop_is_one(shift, heard, robots):
    shift.send(Say(heard, confidence=0.4))
    assert (shift.session.last_turn.kind, len(set(shift.halts))) == ("stopped", robots)


@pytest.mark.parametrize("heard", ["Pelt.", "Paint the forklift.", "Spot, sit.", "Pelt the forklift with bales."])
def test_other_words_are_not_taken_for_a_stop(shift, heard):
    shift.send(Say(heard, confidence=0.9))
    shift.send(Say("pelt the forklift"))
    assert shift.halts == []


def test_a_senseless_word_to_a_robot_stops_it_only_while_it_moves(shift):
    shift.send(Say("Gravel courier 1.", confidence=0.9))
    assert shift.halts == []
    shift.order("courier-1", "goto", place="bookshop")
    shift.confirm()
    shift.run(1)
    shift.send(Say("Gravel courier 1.", confidence=0.9))
    assert set(shift.halts) == {"courier-1"}


def test_doctor_says_what_voice_lacks_and_minds_only_if_the_site_wants_it(site, site_file):
    from console.cli.site_checks import check_voice

    assert [finding[:2] for finding in check_voice(site)] == [("voice", "note"), ("microphone", "note")]
    wanting = load_site(site_file(append='\n[voice]\nspeak = "all"\npiper_voice = "absent.onnx"'))
    voice, _, speaking = check_voice(wanting)
    assert (voice[1], speaking[1]) == ("problem", "problem")
    assert "--fetch-model" in voice[2] or "`voice` extra" in voice[2]
