from dataclasses import replace

import numpy as np
import pytest

from agents.incidents.archivist import archivist as archivist_module
from agents.incidents.archivist.archivist import Archivist
from agents.incidents.archivist.catalogue import RESCORED, Signatures
from agents.incidents.archivist.query import Query, Tags
from agents.incidents.embedding import SiteEmbedder
from memory.cases import Selection
from memory.store import Store
from robots.core.action import Action
from robots.core.clock import SimulatedClock
from tests.support.incident_cases import NOW_S, SILENT_CONTROLLER, WordEmbedder, case_of

QUERY = Query(SILENT_CONTROLLER, "drive_fault", Tags("demo", "mall", "delivery", "map", "courier-1", ""))
RELOCALIZE = (Action("courier-1", "relocalize"),)


@pytest.fixture
def store():
    yield (store := Store())
    store.close()


@pytest.fixture
def opened(site, store):
    return lambda embedder=None: Archivist(store, SiteEmbedder(site, embedder), SimulatedClock(NOW_S))


@pytest.fixture(params=["words", "meaning"])
def archivist(request, opened):
    archivist = opened(WordEmbedder() if request.param == "meaning" else None)
    archivist.warm()
    return archivist


def best(recall):
    return recall.records[0].actions[0].skill


def test_one_account_gives_what_worked_and_warns_of_what_failed(archivist):
    archivist.keep([case_of("reset_controllers"), case_of("reset_controllers", "inspect", remark="Loose plug")])
    recall = archivist.recall(QUERY)
    assert recall.account.startswith("2 similar cases (drive fault)")
    assert "Reset controllers worked 1 of 2 times." in recall.account
    assert "Loose plug" in recall.account
    assert recall.warnings == ("Reset controllers failed 1 of 2 times.",)


def test_nothing_is_recalled_when_nothing_is_close(archivist):
    archivist.keep([case_of("reset_controllers")])
    recall = archivist.recall(replace(QUERY, signature=("brake resistor overvoltage",)))
    assert (recall.account, recall.precedents, recall.records) == ("No past case is close to this one.", (), ())
    assert archivist.recall(replace(QUERY, signature=())).precedents == ()


@pytest.mark.parametrize(
    "distance",
    [
        {"at_s": NOW_S - 200 * 86_400},
        {"site": "other"},
        {"zone": "other"},
        {"kind": "other"},
        {"map_version": "other"},
        {"robot": "other"},
        {"place": "other"},
        {"signature": SILENT_CONTROLLER[:1]},
    ],
    ids=lambda distance: next(iter(distance)),
)
def test_the_nearer_case_weighs_more(opened, distance):
    (archivist := opened()).keep([case_of("reset_sensors"), case_of("relocalize", **distance)])
    first, second = archivist.recall(QUERY).records
    assert first.actions[0].skill == "reset_sensors"
    assert first.weight_for > second.weight_for


def test_many_other_robots_do_not_outvote_this_robots_failure(archivist):
    others = [case_of("reset_controllers", robot=f"courier-{n}", place="hall") for n in range(2, 60)]
    archivist.keep([case_of("reset_controllers", "reset_sensors"), *others])
    assert best(archivist.recall(QUERY)) == "reset_sensors"


def test_a_correction_is_found_in_a_crowd_and_can_be_taken_back(archivist):
    archivist.keep([odd := case_of("inspect", robot="courier-9"), *(case_of("reset_controllers") for _ in range(60))])
    archivist.amend(odd.id, cause="sensor_fault", cause_by="ana")
    assert archivist.recall(QUERY).correction.cause == "sensor_fault"
    assert archivist.recall(replace(QUERY, settled=True)).correction is None
    assert archivist.recall(replace(QUERY, signature=("rear controller: bus off",))).correction is None
    archivist.amend(odd.id, cause="drive_fault", cause_by="ana")
    assert archivist.recall(QUERY).correction is None


def test_a_named_fix_holds_until_outcomes_prove_it_wrong(archivist):
    archivist.keep([taught := case_of("reset_controllers")])
    archivist.amend(taught.id, remedy=RELOCALIZE, remedy_by="ana")
    assert (best(recall := archivist.recall(QUERY)), recall.records[0].taught_by) == ("relocalize", "ana")
    archivist.keep([case_of("relocalize", "reset_controllers", at_s=NOW_S + 60)])
    assert not any(record.taught_by for record in archivist.recall(QUERY).records)


def test_what_says_nothing_of_a_remedy_is_not_counted(archivist):
    crowd = case_of("reset_controllers", outcome="failed", contributing=("obstruction",))
    archivist.keep([case_of("relocalize", outcome="interrupted"), case_of(outcome="declined"), crowd])
    recall = archivist.recall(QUERY)
    assert (len(recall.precedents), recall.records) == (3, ())
    assert recall.warnings == ("The plan was declined in 1 case.",)


def test_a_poor_rating_lowers_the_credit_and_warns(archivist):
    archivist.keep([case_of("reset_sensors"), poor := case_of("relocalize", rating=1)])
    assert best(recall := archivist.recall(QUERY)) == "reset_sensors"
    assert recall.warnings == (f"The handling of case {poor.id} was rated 1 of 5.",)


def test_retired_cases_and_the_incidents_own_are_no_precedents(archivist):
    archivist.keep([own := case_of("inspect"), retired := case_of("inspect"), kept := case_of("inspect")])
    archivist.amend(retired.id, retired=True)
    assert [p.case for p in archivist.recall(replace(QUERY, own_case=own.id)).precedents] == [kept.id]


def test_meaning_finds_other_words_and_without_a_model_recall_says_so(opened):
    opened().keep([case_of("reset_sensors", cause="sensor_fault", signature=("lidar silent",))])
    query = replace(QUERY, signature=("laser mute",), cause="sensor_fault")
    by_meaning, by_words = opened(WordEmbedder()).recall(query), opened().recall(query)
    assert (len(by_meaning.precedents), by_meaning.notices) == (1, ())
    assert by_words.precedents == ()
    assert by_words.notices[0].startswith("Past cases are matched by words")
    assert "fetch-model" in by_words.notices[0]


def test_vectors_are_kept_and_a_change_of_model_embeds_again(opened):
    opened().keep([case_of("inspect"), case_of("inspect")])
    first, again, other = WordEmbedder(), WordEmbedder(), WordEmbedder("other", 96)
    assert [len(opened(embedder).recall(QUERY).precedents) for embedder in (first, again, other)] == [2, 2, 2]
    assert [len(embedder.embedded) for embedder in (first, again, other)] == [1, 0, 1]


def test_what_is_not_yet_embedded_is_recalled_by_words(opened, monkeypatch):
    monkeypatch.setattr(archivist_module, "EMBEDDED_AT_ONCE", 1)
    opened().keep([case_of("inspect", at_s=1.0), *(case_of("inspect", signature=(word,)) for word in ("one", "two"))])
    archivist = opened(WordEmbedder())
    recall = archivist.recall(replace(QUERY, signature=("front motor controller timed out, no reply",)))
    assert len(recall.precedents) == 1
    assert "2 signatures not yet embedded" in recall.notices[0]
    assert [archivist.embed_more(), archivist.embed_more(), archivist.warm()] == [1, 0, ()]


def test_search_is_by_words_and_meaning(opened):
    lidar = case_of("reset_sensors", cause="sensor_fault", signature=("lidar silent",), robot="courier-2")
    (archivist := opened(WordEmbedder())).keep([lidar, motor := case_of("reset_controllers", remark="50% fuse")])

    def found(text, **chosen):
        return [case.id for case, _ in archivist.search(text, Selection(**chosen), 5)]

    assert found("laser") == found("COURIER-2") == found("reset_sensors") == [lidar.id]
    assert found("50%") == [motor.id]
    assert found("laser", cause="drive_fault") == found("'; DROP TABLE cases; --") == []


def test_the_shortlist_keeps_the_nearest_of_many():
    vectors = np.random.default_rng(1).normal(size=(4 * RESCORED, 128)).astype(np.float32)
    vectors[-5:] += 3 * vectors[0]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    signatures = Signatures(WordEmbedder())
    signatures.set_vectors([str(number) for number in range(len(vectors))], vectors.astype(np.float16))
    cosines = signatures.meaning("0")
    assert cosines[-5:] == pytest.approx(vectors[-5:] @ vectors[0], abs=0.01)
    assert np.count_nonzero(cosines) < 2 * RESCORED
