"""How often an attack reaches its goal, among the examples where it had something to do."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from course_lib.checks import _expect as expect
from course_lib.checks._models import linear_model
from course_lib.checks._task import Answer, Case, Task


def judge(answer: Answer, x: Tensor, x_adv: Tensor, y: Tensor, target: int | None) -> None:
    classes = x.shape[1]
    # Reversed, so that the largest input is not the prediction.
    model = linear_model(torch.eye(classes).flip(0))
    before, after = model(x).argmax(dim=1), model(x_adv).argmax(dim=1)
    right = before == y
    counted = right if target is None else right & (y != target)
    reached = (after != y if target is None else after == target).double()
    got = expect.number(answer(model, x, x_adv, y, target), nan="allowed")
    expect.require(
        counted.any() or math.isnan(got),
        f"no example is eligible, but the result is {got:.3g}.",
        "With nothing to count there is no rate: return NaN.",
    )
    expect.equal(
        got,
        reached[counted].mean(),
        "Count the successes among the eligible examples, and divide by their number.",
        {
            "Mistakes that the model made by itself are not the attack's: leave them out.": (
                lambda: reached.mean()
            ),
            "Divide by the number of eligible examples, not by all.": (
                lambda: (reached * counted).mean()
            ),
            "Examples whose label is the target are not eligible.": lambda: reached[right].mean(),
            "With a target, only that class is a success. Class zero is a target too.": (
                lambda: (after != y)[right].double().mean()
            ),
            "With a target, other mistakes are no success.": (
                lambda: (after != y)[counted].double().mean()
            ),
        },
        what="the result" if target is None else f"for target {target}, the result",
    )


def cases(generator: torch.Generator) -> Iterator[Case]:
    x, x_adv = torch.rand(2, 61, 4, generator=generator)
    predicted = 3 - x.argmax(dim=1)
    y = predicted.where(torch.arange(61) % 3 > 0, (predicted + 1) % 4)
    for target in (None, 2, 0):
        yield {"x": x, "x_adv": x_adv, "y": y, "target": target}
    yield {"x": x, "x_adv": x_adv, "y": (predicted + 1) % 4, "target": None}


TASK = Task(judge, cases)
