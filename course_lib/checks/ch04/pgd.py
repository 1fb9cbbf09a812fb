"""Projected gradient descent from the clean image, in both norms."""

import math
from collections.abc import Iterator
from functools import partial

import torch
from torch import Tensor

from course_lib.checks import _expect as expect
from course_lib.checks._task import Answer, Case, Task
from course_lib.checks.ch04._attack import TWINS, attacked, earlier, random_pixels
from course_lib.checks.ch04._network import Network
from course_lib.checks.ch04._path import walk

_FAULTS = {
    "descends": "The attack climbs the loss: check the sign of your step.",
    "around previous": "Project around the original x, not around the previous iterate.",
    "only at the end": "Project after every step, not only at the end.",
    "stale": "The gradient is stale: compute it anew at each iterate.",
    "accumulated": "Gradients add up from step to step. Use only the current one.",
    "sign": "For p = 2, step along the gradient scaled to length 1, not along its sign.",
    "batch norm": "Scale each example's gradient by its own norm, not by the batch's.",
    "raw": "The step is the raw gradient. Normalize it, so that its norm is step_size.",
    "raw mean": "The step is the mean loss's raw gradient. Normalize it to step_size.",
}


def judge(
    answer: Answer,
    weight: Tensor,
    x: Tensor,
    y: Tensor,
    eps: float,
    p: float,
    steps: int,
    step_size: float,
) -> None:
    model = Network(weight, frequency=7.0)
    got = attacked(answer, model, x, y, eps, p, steps, step_size)
    expected, sure = walk(model, x, y, x, eps, p, steps, step_size)
    sure = sure.view(-1, 1, 1, 1)

    def ends_at(fault: str, count: int = steps) -> Tensor:
        return walk(model, x, y, x, eps, p, count, step_size, fault)[0].where(sure, got)

    mistakes = {diagnosis: partial(ends_at, fault) for fault, diagnosis in _FAULTS.items()}
    mistakes["That is one step too few."] = partial(ends_at, "", steps - 1)
    mistakes["That is one step too many."] = partial(ends_at, "", steps + 1)
    expect.equal(
        got,
        expected.where(sure, got),
        "Start at x itself, repeat gradient, step and projection, and return the last iterate.",
        mistakes,
        what=f"for p = {p} and steps = {steps}, the result",
        atol=5e-4,
    )


def cases(generator: torch.Generator) -> Iterator[Case]:
    for shape, classes, eps, p, steps, step_size in (
        ((3, 1, 2, 3), 2, 0.1, math.inf, 1, 0.04),
        ((3, 2, 2, 2), 3, 0.3, 2, 1, 0.1),
        ((8, 1, 3, 4), 4, 0.12, math.inf, 5, 0.07),
        ((6, 3, 2, 2), 3, 0.3, 2, 4, 0.2),
        ((1, 1, 2, 2), 2, 0.1, 2, 0, 0.1),
    ):
        x = random_pixels(generator, *shape)
        x[5:6] = 0  # A black image has no gradient.
        yield {
            "weight": 0.3 * torch.randn(classes, x[0].numel(), generator=generator),
            "x": x,
            "y": torch.arange(len(x)) % classes,
            "eps": eps,
            "p": p,
            "steps": steps,
            "step_size": step_size,
        }


TASK = Task(judge, cases, twins=TWINS, uses=earlier("lp_norm", "fgsm", "project"))
