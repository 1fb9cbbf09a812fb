"""The calibration score of rank ceil((n + 1)(1 - alpha))."""

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import torch
from torch import Tensor

from course_lib.checks import _expect as expect
from course_lib.checks._task import Answer, Case, Task


def judge(answer: Answer, scores: Tensor, alpha: float) -> None:
    n, ordered = len(scores), [*sorted(scores.tolist()), math.inf]
    k = math.ceil((n + 1) * (1 - Fraction(str(alpha))))
    got = expect.number(answer(scores, alpha))

    def at(rank: int) -> float:
        return ordered[rank - 1] if 1 <= rank <= n + 1 else math.nan

    in_floats = (math.ceil((n + 1) * (1 - alpha)), n + 1 - math.floor((n + 1) * alpha))
    mistakes: dict[str, Callable[[], Any]] = {}
    if k > n:
        mistakes["There are too few scores: the rank exceeds n, so return math.inf."] = lambda: got
    if k == n and max(in_floats) == k:
        mistakes["The rank is n here, so the largest score will do. Only k > n gives math.inf."] = (
            lambda: math.inf
        )
    if ((n + 1) * Fraction(str(alpha))).denominator == 1 and max(in_floats) > k:
        mistakes[
            "The rank is a whole number here, and floating-point error has pushed it up by one. "
            "Compute it exactly."
        ] = lambda: at(k + 1)
    distinct = scores.unique()
    mistakes |= {
        "The rank is one too high. Ranks count from 1, and indices from 0; a quantile function "
        "at the level k / n can also do this.": lambda: at(k + 1),
        "The correction is missing: the rank uses n + 1, not n. Or it was rounded down, not up.": (
            lambda: at(k - 1)
        ),
        "The correction is missing: the rank uses n + 1, not n. And take one score, not an "
        "interpolated quantile.": lambda: scores.double().quantile(1 - alpha),
        "A quantile function interpolates between scores. Take the score of rank k itself.": (
            lambda: scores.double().quantile(k / n)
        ),
        "This is the level k / n. Return the score of rank k.": lambda: k / n,
        "Equal scores each count, also toward n: do not remove duplicates.": lambda: distinct[
            math.ceil((len(distinct) + 1) * (1 - alpha)) - 1
        ],
        "This is the rank. Return the score that has it.": lambda: k,
        "The scores are not sorted when they arrive.": lambda: scores[k - 1],
        "Equal scores each count: do not remove duplicates.": lambda: distinct[k - 1],
        "This comes from the wrong tail. Count from the smallest score, with 1 - alpha.": lambda: (
            got if k > n / 2 + 1 and got <= at(n + 2 - k) else math.nan
        ),
    }
    expect.equal(
        got,
        at(k),
        "Return the k-th smallest score, for k = ceil((n + 1)(1 - alpha)).",
        mistakes,
        what=f"for n = {n} and alpha = {alpha}, the result",
        atol=0,
        rtol=1e-6,
    )


def cases(generator: torch.Generator) -> Iterator[Case]:
    for n, alpha in (
        (100, 0.1), (19, 0.1), (9, 0.1), (8, 0.1), (99, 0.45), (99, 0.29), (9, 0.3), (9, 0.7),
        (1, 0.5), (1, 0.25), (5, 0.95), (998, 0.001), (999, 0.001), (999, 0.059), (250, 0.013),
        (49, 0.58),
    ):  # fmt: skip
        yield {"scores": torch.randperm(n, generator=generator) + 1.0, "alpha": alpha}
    yield {"scores": torch.tensor([2.0, 1.0, 1.0, 5.0, 1.0, 2.0, 9.0, 7.0, 1.0]), "alpha": 0.55}
    yield {"scores": torch.full((30,), 0.25), "alpha": 0.2}
    yield {"scores": torch.randn(57, generator=generator) - 5, "alpha": 0.2}
    yield {"scores": 1e-7 * torch.rand(40, generator=generator).double(), "alpha": 0.05}


TASK = Task(judge, cases, twins=("course_lib.conformal", "mapie"))
