"""What all attacks share: checked inputs, gradients, and each example's best point so far."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from course_lib import _tuning
from course_lib._require import require_examples, require_labels, require_logits
from course_lib._runtime import autograd_allowed, in_mode, ordinary, seeded
from course_lib._tuning import Model
from course_lib.attacks._ball import per_row
from course_lib.attacks._objectives import Objective


class NoGradient(ValueError):
    """The model's output is not connected to its input."""


def run_attack(
    attack: Callable[[Model, Tensor, Tensor], Tensor],
    model: Model,
    x: Tensor,
    y: Tensor,
    *,
    seed: int | None = None,
    probe: bool = True,
) -> Tensor:
    """Check the inputs and run `attack` on a block at a time, leaving the model as found.

    `probe` spends one query on checking the labels against the model's outputs.
    """
    require_examples(x, y)
    with autograd_allowed(), in_mode(model, training=False), seeded(seed, x.device):
        x, y = ordinary(x), ordinary(y).long()
        x_adv = torch.empty_like(x)
        if len(x):
            if probe:
                logits = _tuning.forward(model, x[:2])
                require_logits(logits)
                require_labels(y, len(x), logits.shape[1])
            tuned = _tuning.for_attack(model, x)
            for rows in _tuning.blocks(x):
                x_adv[rows] = attack(tuned, x[rows], y[rows])
        return x_adv


def climb(
    model: Model, objective: Objective, point: Tensor, y: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """The logits at `point`, the objective there, and its gradient with respect to `point`."""
    parts, gradient = [], torch.empty_like(point)
    for rows in _tuning.passes(point):
        leaf = point[rows].detach().requires_grad_()
        with torch.enable_grad():
            logits = model(leaf)
            value = objective(logits, y[rows])
            # Unlike backward(), this leaves the weights' .grad alone and skips computing it.
            found = value.requires_grad and torch.autograd.grad(
                value.sum(), leaf, allow_unused=True
            )
        if not found or found[0] is None:
            raise NoGradient(
                "The model's output has no gradient with respect to its input. "
                "Use attacks.square, or give the step that blocks it a smooth stand-in."
            )
        # A NaN, as from the square root of a black pixel, gives no direction.
        torch.nan_to_num(found[0], 0.0, out=gradient[rows])
        parts.append((logits.detach(), value.detach()))
    logits, value = (torch.cat(part) for part in zip(*parts, strict=True))
    return logits, value, gradient


@dataclass
class Best:
    """Per example, the best point seen: a success beats a failure, then the higher value wins."""

    point: Tensor
    value: Tensor
    success: Tensor

    @classmethod
    def starting_at(cls, x: Tensor) -> "Best":
        value = torch.full((len(x),), -math.inf, device=x.device, dtype=x.dtype)
        return cls(x.clone(), value, torch.zeros_like(value, dtype=torch.bool))

    def offer(self, point: Tensor, value: Tensor, success: Tensor) -> Tensor:
        """Keep the better rows of `point`, and say which they were."""
        better = torch.where(success == self.success, value >= self.value, success)
        _tuning.copy_rows(self.point, point, per_row(better, point))
        self.value = torch.where(better, value.to(self.value.dtype), self.value)
        self.success = self.success | success
        return better

    def rows(self, index: Tensor) -> "Best":
        return Best(self.point.index_select(0, index), self.value[index], self.success[index])

    def merge(self, index: Tensor, other: "Best") -> None:
        """Offer `other`, which covers the rows `index`."""
        part = self.rows(index)
        part.offer(other.point, other.value, other.success)
        self.point[index], self.value[index] = part.point, part.value
        self.success[index] = part.success


class Working:
    """The examples that an attack is still working on, and the results of those it has left."""

    def __init__(self, x: Tensor, *, early_stop: bool) -> None:
        self.early_stop = early_stop
        self.best = Best.starting_at(x)
        self._index = torch.arange(len(x), device=x.device)
        self._left: list[tuple[Tensor, Best]] = []

    def survivors(self, step: int, stuck: Tensor | None = None) -> Tensor | None:
        """Leave the fooled and the `stuck` examples. Returns the rows to keep, or None for all."""
        if not self.early_stop or not _tuning.time_to_look(step, self.best.point):
            return None
        done = self.best.success if stuck is None else self.best.success | stuck
        if not _tuning.worth_dropping(done):
            return None
        gone, keep = done.nonzero().squeeze(1), (~done).nonzero().squeeze(1)
        self._left.append((self._index[gone], self.best.rows(gone)))
        self._index, self.best = self._index[keep], self.best.rows(keep)
        return keep

    def result(self) -> Best:
        """Every example's best point, in the original order."""
        if not self._left:
            return self.best
        indices, parts = zip(*self._left, (self._index, self.best), strict=True)
        fields = zip(*((part.point, part.value, part.success) for part in parts), strict=True)
        return Best(*map(torch.cat, fields)).rows(torch.cat(indices).argsort())
