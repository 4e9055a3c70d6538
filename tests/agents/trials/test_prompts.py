from dataclasses import replace
from typing import get_args

import pytest

from agents.trials.baseline import baseline_prompts
from agents.trials.course import Course, PromptClass, TrialPrompt
from agents.trials.knowledge import load_knowledge
from agents.trials.prompt_files import MAX_PROMPTS, read_prompts
from agents.trials.trial import judged
from backends.errors import InputError
from grids.grid import Grid
from grids.scoring import parse_plan

ALL = ("A", "B", "C")
WANTED = [("Visit A, then C", ("A", "C"), True), ("Go to (3,3), please", ALL, False)]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("(2,0), (0, 0) and [0,4], keeping to the left wall", "low-level"),
        ("move_to_cell row=1 col=1", "low-level"),
        ("row 1 col 1, row 1, column 4, then cell 3 4", "low-level"),
        ("Go to A(3,3) and then (2,5)", "hybrid"),
        ("two down, then go to 4,4", "hybrid"),
        ("come into A from above", "hybrid"),
        ("two down, then keep to the left wall", "hybrid"),
        ("Entre em A por cima", "hybrid"),
        ("two down, then four right", "ambiguous"),
        ("go right 3, 4 cells up", "ambiguous"),
        ("três passos para a direita", "ambiguous"),
        ("Visit all 3 checkpoints, avoiding obstacles", "high-level"),
        ("Visit A, B and C in the right order, and go right away", "high-level"),
    ],
)
def test_the_first_class_that_matches_wins(knowledge, prompt, expected):
    assert knowledge.class_of(prompt) == expected


@pytest.mark.parametrize(
    ("reasoning", "count"),
    [
        ("Row 0 is free, so the robot can wait there.", 0),
        ("This avoids the dead end, and I am not stuck.", 0),
        ("Hmm, I’ve made a MISTAKE", 1),
        ("That is not it\nDead end. That won't work, so let me start over.", 3),
    ],
)
def test_admissions_are_counted(knowledge, reasoning, count):
    assert len(knowledge.admissions(reasoning)) == count


def test_a_site_adds_phrases_and_replaces_what_is_said(tmp_path):
    (path := tmp_path / "trials.toml").write_text('[phrases]\nadmissions = ["sackgasse"]\n[say]\nsystem = "Plan."')
    own = load_knowledge(tmp_path)
    assert (own.admissions("Sackgasse, oops"), own.say("system")) == (("sackgasse", "oops"), "Plan.")
    for broken in ("(", "x?"):
        path.write_text(f'[phrases]\nhints = ["{broken}"]')
        with pytest.raises(InputError, match=r"trials\.toml: phrases\.hints"):
            load_knowledge(tmp_path)


@pytest.mark.parametrize("other", [None, Course("hall", Grid.empty(1, 6), (0, 0), {"door": (0, 2), "desk": (0, 5)})])
def test_the_baseline_has_every_class_and_its_routes_are_sound(lab, knowledge, other):
    prompts = baseline_prompts(course := other or lab)
    assert {knowledge.class_of(prompt.text) for prompt in prompts} == set(get_args(PromptClass))
    spelled = [prompt for prompt in prompts if prompt.id.startswith("moves")]
    assert [judged(parse_plan(p.text, ""), p, course).score for p in spelled] == [1000, 1000]
    assert ("backwards" in {prompt.id for prompt in prompts}) == (other is None)


def test_the_baseline_needs_a_checkpoint_and_a_course_has_a_limit(lab):
    with pytest.raises(InputError, match="needs a checkpoint"):
        baseline_prompts(replace(lab, checkpoints={}))
    with pytest.raises(InputError, match="too large"):
        replace(lab, grid=Grid.empty(300, 300))


@pytest.fixture
def read(tmp_path, lab):
    def run(name, text, encoding="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return read_prompts(tmp_path / name, lab, **options)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.txt", "# mine\n[strict] [checkpoints A, C] Visit A, then C\n\nGo to (3,3), please\n"),
        ("p.csv", 'prompt,strict,checkpoints\r\n"Visit A, then C",TRUE,A C\r\n"Go to (3,3), please",,\r\n'),
        (
            "p.csv",
            "sep=;\nMy prompts;;\n;;\nStrict; Checkpoints ;Text\nyes;a,c;Visit A, then C\nno;;Go to (3,3), please",
        ),
        ("p.csv", '"Visit A, then C",1,A,C\n"Go to (3,3), please"\n'),
        ("p.csv", "Visit A, then C;true;A, C\nGo to (3,3), please\n"),
        ("p.tsv", "Visit A, then C\ttrue\tA;C\nGo to (3,3), please\tfalse\n"),
        ("p.txt", "prompt|strict|checkpoints|note\nVisit A, then C|x|A>C|\nGo to (3,3), please|0|all|hm\n"),
        (
            "p.jsonl",
            '{"Prompt": "Visit A, then C", "strict": true, "checkpoints": ["A", "c"]}\n\n"Go to (3,3), please"',
        ),
        ("p.txt", '[{"text": "Visit A, then C", "strict": 1,\n"checkpoints": "A C"}, {"text": "Go to (3,3), please"}]'),
    ],
)
def test_every_format_reads_the_same(read, name, text, encoding):
    assert [(p.text, p.checkpoints, p.strict) for p in read(name, text, encoding)] == WANTED


@pytest.mark.parametrize("header", ["", "prompt\n"])
def test_one_column_keeps_its_commas(read, header):
    lines = ["Visit A, B, then C", "Go to (3,1), (0,1),(1,0); stop"]
    assert [prompt.text for prompt in read("p.csv", header + "\n".join(lines))] == lines


def test_move_lines_belong_to_the_line_above_and_strict_is_a_default(read):
    lines = "Do this:\nmove_to_cell row=0 col=0\nmove_to_cell row=0 col=4"
    assert read("p.txt", f"{lines}\n\nmove_to_cell row=1 col=0 [loose] [checkpoints none]", strict=True) == (
        TrialPrompt("1", lines, ALL, strict=True),
        TrialPrompt("2", "move_to_cell row=1 col=0", ()),
    )


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("p.txt", "\n# nothing\n", "holds no prompts"),
        ("p.txt", "Go\n[checkpoints D] Go", "line 2: the map has no checkpoint “D”"),
        ("p.txt", "x" * 9000, "line 1: a prompt has at most"),
        ("p.txt", "Go\n" * (MAX_PROMPTS + 1), "at most 2,000 prompts"),
        ("p.csv", "prompt,strict\nGo,perhaps", "line 2: `strict` is “perhaps”"),
        ("p.csv", "prompt,strict\nVisit A, B,yes", "line 2: has more cells"),
        ("p.csv", 'prompt,strict\n"Go,yes\nStay,no\n', "line 2: a quote is never closed"),
        ("p.csv", "id,question\n1,Go to A", "line 1: no column is named `prompt`"),
        ("p.jsonl", '{"prompt": "Go"}\n{"prompt": ', "line 2: is not JSON"),
        ("p.jsonl", '{"prompt": 4}', "line 1: it has no prompt"),
        ("p.jsonl", '"Go"\n{"prompt": "Go",\n"prompt": "Stay"}', "line 3, column 10: `prompt` is given twice"),
        ("p.csv", "prompt,strict,Strict\nGo,true,false", "line 1: `Strict` is given twice"),
        ("p.jsonl", "[" * 100_000, "line 1: is not JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_with_its_place(read, name, text, told):
    with pytest.raises(InputError, match=told):
        read(name, text)
