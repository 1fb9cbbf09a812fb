"""What a check does for any task, shown on one."""

import math
from functools import partial

import pytest
import torch

from course_lib import attacks, checks


class Agreeable(torch.Tensor):
    pass


def right(delta, p):
    return delta.flatten(1).norm(p=p, dim=1)


def changes_its_argument(delta, p):
    return right(delta.abs_(), p)


def tracks_its_argument(delta, p):
    return right(delta.requires_grad_(), p)


def leaves_a_gradient(delta, p):
    delta.requires_grad_().sum().backward()
    return right(delta.requires_grad_(False), p)


def skeleton(delta, p):
    raise NotImplementedError()


def hides_the_twin(delta, p):
    try:
        return attacks.lp_norm(delta, p)
    except Exception:
        return right(delta, p)


def test_passing_prints_one_line_and_returns_nothing(capsys):
    assert checks.check("lp_norm", right) is None
    assert capsys.readouterr().out.startswith("✓ lp_norm: ")


def test_skeleton_is_not_wrong_but_not_attempted(capsys):
    with pytest.raises(checks.NotAttempted):
        checks.check("lp_norm", skeleton)
    assert capsys.readouterr().out.startswith("○ lp_norm: not attempted yet")


@pytest.mark.parametrize(
    ("answer", "diagnosis"),
    [
        (None, "not a function"),
        (lambda delta, p: None, "return"),
        (lambda delta, p: [1.0], "Return a tensor"),
        (lambda delta, p: delta, "shape"),
        (lambda delta, p: right(delta, p) * math.nan, "NaN"),
        (lambda delta, p: 1 / 0, "ZeroDivisionError"),
        (lambda delta, p: __import__("sys").exit(0), "SystemExit"),
        (lambda delta: delta, "TypeError"),
        (lambda delta, p: right(delta, p).as_subclass(Agreeable), "plain tensors"),
        (lambda delta, p: delta.bool().abs(), "NotImplementedError"),
        (changes_its_argument, "in place"),
        (tracks_its_argument, "`requires_grad_()` changes"),
        (leaves_a_gradient, "holds a gradient"),
        (attacks.lp_norm, "does the task for you"),
        (partial(attacks.lp_norm), "does the task for you"),
        (hides_the_twin, "does the task for you"),
    ],
)
def test_wrong_answer_is_told_why(answer, diagnosis, capsys):
    with pytest.raises(checks.WrongAnswer):
        checks.check("lp_norm", answer)
    assert diagnosis in capsys.readouterr().out


def test_a_long_verdict_is_printed_in_short_lines_and_raised_in_two(capsys):
    def long_winded(delta, p):
        raise RuntimeError("a well-known complaint, " * 12)

    with pytest.raises(checks.WrongAnswer) as failure:
        checks.check("lp_norm", long_winded)
    printed = capsys.readouterr().out
    assert max(map(len, printed.splitlines())) <= 100 < len(failure.value.found)
    assert printed.split() == f"✗ lp_norm: {failure.value}".split()
    assert str(failure.value).splitlines() == [failure.value.found, failure.value.mistake]


def test_check_ignores_and_keeps_the_notebooks_settings():
    state = torch.get_rng_state()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode():
            checks.check("lp_norm", right)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    assert torch.equal(torch.get_rng_state(), state)


def test_hidden_cases_follow_the_seed_and_the_task(monkeypatch):
    def first_draw(seed, task):
        monkeypatch.setenv("COURSE_SEED", seed)
        return torch.rand((), generator=checks.hidden_generator(task)).item()

    assert (
        len({first_draw(*pair) for pair in [("1", "a"), ("1", "a"), ("2", "a"), ("1", "b")]}) == 3
    )


@pytest.mark.parametrize("name", ["fsgm", "*", "../ch04/fgsm", "__init__"])
def test_unknown_task_is_an_error(name):
    with pytest.raises(ValueError, match="no task"):
        checks.check(name, right)


def test_no_cases_is_no_pass():
    with pytest.raises(ValueError, match="no cases"):
        checks.check_cases("lp_norm", right, [])
