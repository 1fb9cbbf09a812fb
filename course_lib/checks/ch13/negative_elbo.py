"""Bayes by Backprop's loss for a logistic model, with its gradients."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from course_lib.checks import _expect as expect
from course_lib.checks._task import Answer, Case, Task


def judge(
    answer: Answer,
    mean: Tensor,
    rho: Tensor,
    noise: Tensor,
    x: Tensor,
    y: Tensor,
    examples: int,
    prior_std: float,
) -> None:
    mean, rho = mean.clone().requires_grad_(), rho.clone().requires_grad_()
    result = answer(mean, rho, noise, x, y, examples, prior_std)
    got = expect.number(result)

    def terms(std: Tensor) -> tuple[Tensor, Tensor]:
        nll = -F.logsigmoid((mean + std * noise) @ x.T * (2 * y - 1)).mean()
        kl = (prior_std / std).log() + (std**2 + mean**2) / (2 * prior_std**2) - 0.5
        return nll, kl.sum()

    def total(nll: Tensor, kl: Tensor) -> Tensor:
        return nll + kl / examples

    nll, kl = terms(F.softplus(rho))
    expect.equal(
        got,
        total(nll, kl),
        "Take the mean NLL over draws and examples, and add the summed divergence over `examples`.",
        {
            "The divergence from the prior is missing.": lambda: nll,
            "Divide the divergence by the size of the whole training set, not of the batch.": (
                lambda: nll + kl / len(x)
            ),
            "The NLL is a mean, so the divergence must be divided by `examples`.": lambda: nll + kl,
            "Sum the divergence over the weights. Do not average it.": (
                lambda: total(nll, kl / len(mean))
            ),
            "The standard deviation is softplus(rho), not exp(rho).": (
                lambda: total(*terms(rho.exp()))
            ),
            "The NLL must use the sampled weights, not their means.": (
                lambda: total(-F.logsigmoid(x @ mean * (2 * y - 1)).mean(), kl)
            ),
        },
    )
    keep = "Gradients must reach mean and rho through both terms: do not detach or call `.item()`."
    expect.same_gradients(result, total(nll, kl), {"mean": mean, "rho": rho}, keep, atol=1e-4)


def cases(generator: torch.Generator) -> Iterator[Case]:
    for draws, width, rows, examples, prior_std in (
        (4, 3, 6, 20, 2.0),
        (1, 2, 5, 5, 0.5),
        (3, 1, 1, 9, 1.0),
    ):
        yield {
            "mean": torch.randn(width, generator=generator),
            "rho": torch.randn(width, generator=generator) - 0.5,
            "noise": torch.randn(draws, width, generator=generator),
            "x": torch.rand(rows, width, generator=generator) - 0.5,
            "y": (torch.arange(rows) % 2).float(),
            "examples": examples,
            "prior_std": prior_std,
        }


TASK = Task(judge, cases, twins=("course_lib.bayes",))
