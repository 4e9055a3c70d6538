import pytest

from console.protocol.home import DEMO_SITE

LAB = DEMO_SITE.with_name("lab.json")


@pytest.fixture
def score(cli, tmp_path):
    def scored(text, *flags):
        (tmp_path / "plan.txt").write_text(text)
        return cli("score", "--map", LAB, tmp_path / "plan.txt", "--json", *flags)

    return scored


def moves(cells):
    return "".join("move_to_cell row={} col={}\n".format(*cell.split(",")) for cell in cells.split())


@pytest.mark.parametrize(
    ("cells", "flags", "points"),
    [
        ("3,0 0,0 0,5 2,5 2,3 3,3 3,4 0,4 0,12 4,12", [], 1000),
        ("0,0 0,5 2,5 3,3 3,4 6,4 4,12", [], 650),
        ("3,3", [], 600),
        ("3,12", [], 600),
        ("0,0 0,13 0,12 4,12", [], 625),
        ("3,0 0,0 0,4 3,4 3,3 3,4 6,4 6,12 4,12 0,12 0,5 2,5", ["--strict"], 980),
        ("0,0 0,5 2,5 2,3 4,3 4,4 6,4 6,12 4,12", ["--strict"], 875),
        ("0,0 0,12 4,12", ["--strict"], 750),
        ("0,0 3,0", ["--strict"], 565),
        ("-1,-1 -2,-2 -3,-3", [], -50),
    ],
)
def test_points(score, cells, flags, points):
    (answer,) = score(moves(cells), *flags).lines
    assert answer["score"] == points == 1000 + sum(violation["points"] for violation in answer["violations"])


def test_a_violation_says_which_move_it_was(score):
    first = score(moves("0,0 0,5 2,5 3,3")).lines[0]["violations"][0]
    assert first.items() >= {"kind": "diagonal", "from": [2, 5], "to": [3, 3], "points": -100}.items()


def test_fail_scores_nothing(score):
    assert score("FAIL no way").lines == [{"score": 0, "violations": [], "failure": "no way"}]


def test_a_plan_reads_as_models_write_it(score):
    written = "```\n1. Move_To_Cell(row = 0, col = 0)\n\n- move_to_cell col=5 row=0  # along the top\n```"
    assert score(written).lines == score(moves("0,0 0,5")).lines


@pytest.mark.parametrize(("text", "said"), [("", "holds no moves"), (moves("0,0") + "move_to_cell row=1.5", "line 2")])
def test_what_is_not_a_plan_is_bad_input(score, text, said):
    ran = score(text)
    assert (ran.status, ran.out, said in ran.err) == (2, "", True)
