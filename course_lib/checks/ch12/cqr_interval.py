"""Conformalized quantile regression, from a band to its corrected ends."""

from collections.abc import Iterator

import torch
from torch import Tensor

from course_lib import conformal
from course_lib.checks import _expect as expect
from course_lib.checks._task import Answer, Case, Task
from course_lib.checks.ch12._earlier import conformal_threshold


def judge(
    answer: Answer,
    lower: Tensor,
    upper: Tensor,
    y: Tensor,
    new_lower: Tensor,
    new_upper: Tensor,
    alpha: float,
) -> None:
    ends = answer(lower, upper, y, new_lower, new_upper, alpha)
    got = torch.stack(expect.tensors(ends, new_lower.shape, "the lower end", "the upper end"))
    outside = torch.maximum(lower - y, y - upper)

    def moved(scores: Tensor, sign: int = 1, level: float = alpha) -> Tensor:
        q = sign * conformal.threshold(scores, level)
        return torch.stack([new_lower - q, new_upper + q])

    expect.equal(
        got,
        moved(outside),
        "Take one threshold of the scores max(lower - y, y - upper), and move both new ends "
        "outward by it.",
        {
            "Scores inside the band are negative, and so may q be: do not clamp.": lambda: moved(
                outside.clamp(min=0)
            ),
            "The score has a sign: take no absolute value.": lambda: moved(outside.abs()),
            "The ends move the wrong way: a positive q widens the band.": lambda: moved(
                outside, -1
            ),
            "Only one end enters the score.": lambda: moved(y - upper),
            "Use alpha itself: the score already covers both sides.": lambda: moved(
                outside, level=alpha / 2
            ),
            "The lower end comes first.": lambda: moved(outside).flip(0),
        },
        what="(lower, upper)",
    )


def cases(generator: torch.Generator) -> Iterator[Case]:
    for n, width, alpha in ((40, 0.3, 0.1), (31, 4.0, 0.25), (6, 1.0, 0.1), (100, 1.0, 0.3)):
        middle = 3 * torch.randn(n + 5, generator=generator)
        lower, upper = (
            middle + side * width * (1 + torch.rand(n + 5, generator=generator)) for side in (-1, 1)
        )
        y = middle[:n] + torch.randn(n, generator=generator)
        lower[-1] = upper[-1] - 0.01  # A negative q makes these ends cross.
        yield {
            "lower": lower[:n], "upper": upper[:n], "y": y,
            "new_lower": lower[n:], "new_upper": upper[n:], "alpha": alpha,
        }  # fmt: skip


TASK = Task(
    judge,
    cases,
    twins=("course_lib.conformal.cqr_scores", "course_lib.conformal.intervals", "mapie"),
    uses={"conformal_threshold": conformal_threshold},
)
