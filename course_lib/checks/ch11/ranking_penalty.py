"""The correctness ranking loss of one batch."""

from collections.abc import Iterator

import torch
from torch import Tensor

from course_lib.checks import _expect as expect
from course_lib.checks._task import Answer, Case, Task


def judge(answer: Answer, confidence: Tensor, record: Tensor) -> None:
    c = confidence.clone().requires_grad_()
    result = answer(c, record)
    got = expect.number(result)
    gap, lead = record - record.roll(-1), c - c.roll(-1)
    shortfall = gap.abs() - gap.sign() * lead
    right = shortfall.relu().mean()
    expect.equal(
        got,
        right,
        "Pair each example with the next, the last with the first, and average the formula.",
        {
            "The sign is reversed: the better record should have the higher confidence.": lambda: (
                (gap.abs() + gap.sign() * lead).relu().mean()
            ),
            "The pair of the last and the first example is missing.": lambda: (
                shortfall[:-1].relu().mean()
            ),
            "A lead that is large enough earns no reward: clamp each pair at 0.": shortfall.mean,
            "The required lead is the absolute difference of the records.": lambda: (
                (gap - gap.sign() * lead).relu().mean()
            ),
            "Take the mean over the pairs, not the sum.": lambda: shortfall.relu().sum(),
        },
    )
    one_sided = "The value is right, but the gradient must reach both examples of each pair."
    expect.same_gradients(result, right, {"confidence": c}, one_sided)


def cases(generator: torch.Generator) -> Iterator[Case]:
    for confidence, record in (
        ([0.9, 0.6, 0.8, 0.3], [1.0, 0.25, 0.5, 0.375]),
        ([0.5, 0.7, 0.95], [0.5, 0.5, 0.25]),
        ([0.9, 0.2], [0.75, 0.5]),
    ):
        yield {"confidence": torch.tensor(confidence), "record": torch.tensor(record)}
    yield {
        "confidence": torch.rand(12, generator=generator),
        "record": torch.randint(5, (12,), generator=generator) / 4,
    }


TASK = Task(judge, cases)
