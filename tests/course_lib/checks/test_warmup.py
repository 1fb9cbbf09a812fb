"""The start page: its warm-up is proven both ways, and its links lead somewhere."""

import json
import re
from pathlib import Path

import pytest

from course_lib import checks

ROOT = Path(__file__).parents[3]
PAGE = json.loads((ROOT / "start.ipynb").read_bytes())
CELLS = {cell["id"]: "".join(cell["source"]) for cell in PAGE["cells"]}
ARGUMENTS = {
    "slope_at": "function, x",
    "three_lengths": "v",
    "label_surprise": "logits, y",
    "at_least_once": "chance, tries",
}


def run(task, answer):
    names = {"__name__": "__main__"}
    for source in (CELLS["setup"], answer, CELLS[f"{task}-check"]):
        exec(source, names)


def defined(task, body):
    return f"def {task}({ARGUMENTS[task]}):\n    {body}"


def test_the_page_has_every_warmup_task_and_no_chapter_shares_a_name():
    folder = Path(checks.__file__).parent
    assert {path.stem for path in folder.glob("warmup/[!_]*.py")} == set(ARGUMENTS)
    assert not {path.stem for path in folder.glob("ch*/*.py")} & set(ARGUMENTS)


@pytest.mark.parametrize("task", ARGUMENTS)
def test_the_skeleton_is_not_attempted_and_the_folded_solution_passes(task, capsys):
    with pytest.raises(checks.NotAttempted):
        run(task, CELLS[task])
    run(task, re.search(r"```python\n(.*?)```", CELLS[f"{task}-help"], re.DOTALL)[1])
    assert f"✓ {task}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("task", "body"),
    [
        ("slope_at", "x = x.detach(); function(x.requires_grad_()).backward(); return x.grad"),
        ("slope_at", "return torch.func.grad(function)(x)"),
        ("three_lengths", "return [v.norm(p).item() for p in (1, 2, torch.inf)]"),
        ("three_lengths", "return torch.stack([sum(abs(v)), (v @ v) ** 0.5, max(abs(v))])"),
        ("label_surprise", "return torch.nn.CrossEntropyLoss(reduction='none')(logits, y)"),
        ("label_surprise", "return logits.logsumexp(1) - logits.gather(1, y[:, None])[:, 0]"),
        ("at_least_once", "return 1 - torch.full((tries,), 1 - chance).prod()"),
        ("at_least_once", "return sum(chance * (1 - chance) ** k for k in range(tries))"),
    ],
)
def test_other_right_answers_pass(task, body, capsys):
    run(task, defined(task, body))
    assert f"✓ {task}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("task", "body", "diagnosis"),
    [
        ("slope_at", "return (torch.func.grad(function)(x),)", "tuple"),
        ("slope_at", "function(x.requires_grad_()).backward(); return x.grad", "in place"),
        ("slope_at", "return -torch.func.grad(function)(x)", "negative"),
        ("slope_at", "return 2 * x", "Track a copy"),
        ("three_lengths", "return v.sum(), v.norm(), v.abs().max()", "absolute values"),
        ("three_lengths", "return v.abs().sum(), v @ v, v.abs().max()", "root is missing"),
        ("three_lengths", "return v.abs().sum(), v.norm(), v.max()", "absolute values"),
        ("label_surprise", "return -logits.softmax(1)[range(len(y)), y].log()", "log_softmax"),
        ("label_surprise", "return logits.log_softmax(1)[range(len(y)), y]", "minus sign"),
        ("label_surprise", "return -logits.log_softmax(0)[range(len(y)), y]", "dim=1"),
        ("at_least_once", "return chance * tries", "twice"),
        ("at_least_once", "return chance**tries", "every try succeeds"),
        (
            "at_least_once",
            "return (1 - chance) ** tries",
            "This is the chance that every try fails",
        ),
    ],
)
def test_wrong_answers_get_their_diagnosis(task, body, diagnosis):
    with pytest.raises(checks.WrongAnswer, match=diagnosis):
        run(task, defined(task, body))


def test_the_map_links_exactly_the_lectures_and_exercises_that_exist():
    linked = set(re.findall(r"\]\((\S+\.ipynb)\)", CELLS["map"]))
    found = [*ROOT.glob("lectures/*.ipynb"), *ROOT.glob("exercises/*/*.ipynb")]
    assert linked == {path.relative_to(ROOT).as_posix() for path in found}
