"""What the chapter's tasks have in common: their images, their twins, and the call of an attack."""

from typing import Any

import torch
from torch import Tensor, nn

from course_lib.checks import _expect as expect
from course_lib.checks._models import left_alone
from course_lib.checks._task import Answer
from course_lib.checks.ch04 import _earlier

TWINS = ("course_lib.attacks", "foolbox", "torchattacks")


def earlier(*tasks: str) -> dict[str, Answer]:
    return {task: getattr(_earlier, task) for task in tasks}


def attacked(answer: Answer, model: nn.Module, x: Tensor, *more: Any, **options: Any) -> Tensor:
    """The answer's images, if they are valid and the model is as it was."""
    nan = "An example whose gradient is zero stays where it is: do not divide by zero."
    with left_alone(model):
        x_adv = expect.tensor(answer(model, x, *more, **options), x.shape, nan=nan)
    expect.pixels(x_adv)
    return x_adv


def random_pixels(generator: torch.Generator, *shape: int) -> Tensor:
    """Images in which about one pixel in ten is black, and one in ten white."""
    return (1.25 * torch.rand(shape, generator=generator) - 0.125).clamp(0, 1)
