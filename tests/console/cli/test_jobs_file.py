from dataclasses import replace

import pytest

from agents.dispatch.requests import JobMaker, JobRequest
from backends.errors import InputError
from console.cli.jobs_file import read_jobs

WANTED = JobRequest("deliver", {"pickup": "Doca 1", "dropoff": "Saída"}, ref="17", priority="high", in_s=600)


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, encoding="utf-8"):
        (path := tmp_path / "jobs.txt").write_bytes(text.encode(encoding))
        return read_jobs(path)

    return write_and_read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        '\r\n{"ref": 17, "skill": "deliver", "args": {"pickup": "Doca 1", "dropoff": "Saída"}, "robot": null, '
        '"Priority": "High", "in_s": 600}\r\n',
        "ref,skill,pickup,dropoff,priority,in_s,robot\n17,deliver,Doca 1,Saída,high,600,\n,,,,,,\n",
        'Ref; Skill; Pickup; Dropoff; Priority; In_s;\r\n17; deliver;"Doca 1"; Saída; HIGH; 600;\r\n',
        "ref\tskill\tpickup\tdropoff\tpriority\tin_s\n17\tdeliver\tDoca 1\tSaída\thigh\t600",
    ],
)
def test_every_form_gives_the_same_job(read, text, encoding):
    found = read(text, encoding)
    assert (found.requests, found.lines) == ((WANTED,), (2,))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no job"),
        ("skill,pickup\n", "no job"),
        ('{"skill": "dock"}\n{"skill": ', "line 2"),
        ('{"skill": "dock", "priorty": "high"}', "Did you mean `priority`"),
        ('{"skill": "dock", "priority": "now"}', "line 1, priority"),
        ('{"skill": "dock", "in_s": NaN}', "line 1, in_s"),
        ('{"skill": "dock", "skill": "goto"}', "given twice"),
        ("skill;in_s\ndock;1,5", "line 2, in_s: Input should be a valid number, and it is “1,5”"),
        ('# today\n{"skill": "dock"}', "line 1, column 1: is not JSON"),
        ('[{"skill": "dock"}]', "not an object"),
        ("pickup,dropoff\na,b", "no column `skill`"),
        ("skill,place,place\ngoto,a,b", "given twice"),
        ("skill,place\ngoto,Dock,1", "under no title"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(read, text, words):
    with pytest.raises(InputError, match=r"jobs\.txt") as refusal:
        read(text)
    assert words in str(refusal.value)


def test_a_heading_above_the_titles_is_left_out_and_the_lines_still_count(read):
    found = read("sep=;\nJobs, early shift\n\nRef;Skill;Pickup;Dropoff;Priority;In s\n17;deliver;Doca 1;Saída;high;600")
    assert (found.requests, found.lines) == ((WANTED,), (5,))


def test_a_name_is_found_however_its_spaces_and_accents_are_encoded(site):
    mall = site.zones["mall"]
    mall = replace(mall, places={**mall.places, "Saída": replace(mall.places["pharmacy"], name="Saída")})
    robots = {name: replace(robot, zone=mall) for name, robot in site.robots.items() if robot.zone.name == "mall"}
    request = JobRequest("deliver", {"pickup": "Food\u00a0court", "dropoff": "Sai\u0301da"})
    job = JobMaker(replace(site, zones={"mall": mall}, robots=robots)).job(request, "script", "a script", 0.0)
    assert job.steps[0].args == {"pickup": "food court", "dropoff": "Saída"}
