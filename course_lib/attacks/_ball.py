"""The set that an attacker may move in: an Lp ball around each input, within [0, 1]."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from course_lib._require import require_nonnegative, require_norm, require_tensor


def lp_norm(delta: Tensor, p: float) -> Tensor:
    """The Lp norm of each row of a batch, shape (N,). `p=0` counts the nonzero values."""
    require_tensor(delta, "delta")
    if delta.ndim < 2 or not (p == 0 or p >= 1):
        raise ValueError(
            f"delta has shape {tuple(delta.shape)} and p is {p}. Pass a batch (N, ...), "
            "and 0, a number from 1 up or math.inf."
        )
    return torch.linalg.vector_norm(delta.flatten(1), p, dim=1)


def project(x_adv: Tensor, x: Tensor, eps: float, p: float) -> Tensor:
    """Pull `x_adv` into the ball of radius `eps` around `x`, then into [0, 1]."""
    if x_adv.shape != x.shape:
        raise ValueError(f"x_adv has shape {tuple(x_adv.shape)}, but x {tuple(x.shape)}.")
    require_nonnegative(eps, "eps")
    return ball_around(x, eps, p).project(x_adv)


def per_row(values: Tensor, like: Tensor) -> Tensor:
    """Shape (N,) as (N, 1, ...), to broadcast against `like`."""
    return values.view(-1, *[1] * (like.ndim - 1))


def unit_length(direction: Tensor) -> Tensor:
    """Rows of L2 norm 1, or 0 for a row of zeros."""
    tiny = torch.finfo(direction.dtype).tiny
    # Squares of a faint gradient underflow, so bring its largest entry to 1 first.
    scaled = direction / per_row(direction.flatten(1).abs().amax(dim=1).clamp(min=tiny), direction)
    return scaled / per_row(lp_norm(scaled, 2).clamp(min=tiny), scaled)


@dataclass
class LinfBall:
    lower: Tensor
    upper: Tensor
    x: Tensor
    eps: float

    def sample(self) -> Tensor:
        return self.project(self.x + torch.empty_like(self.x).uniform_(-self.eps, self.eps))

    def steepest(self, gradient: Tensor) -> Tensor:
        return gradient.sign()

    def project(self, point: Tensor) -> Tensor:
        return point.clamp(self.lower, self.upper)

    def step(self, point: Tensor, gradient: Tensor, size: float) -> Tensor:
        """project(point + size * steepest(gradient)), in one new tensor."""
        direction = self.steepest(gradient)
        return torch.add(point, direction, alpha=size, out=direction).clamp_(self.lower, self.upper)


@dataclass
class L2Ball:
    x: Tensor
    eps: float

    def sample(self) -> Tensor:
        # Volume grows as radius^d, so a uniform point lies at radius eps * U^(1/d).
        uniform = torch.rand(len(self.x), device=self.x.device, dtype=self.x.dtype)
        radius = self.eps * uniform ** (1 / self.x.shape[1:].numel())
        offset = per_row(radius, self.x) * unit_length(torch.randn_like(self.x))
        return self.project(self.x + offset)

    def steepest(self, gradient: Tensor) -> Tensor:
        return unit_length(gradient)

    def project(self, point: Tensor) -> Tensor:
        delta = point - self.x
        length = lp_norm(delta, 2)
        shrink = torch.where(length > self.eps, self.eps / length, 1.0)
        return (self.x + per_row(shrink, delta) * delta).clamp(0, 1)

    def step(self, point: Tensor, gradient: Tensor, size: float) -> Tensor:
        return self.project(point.add(self.steepest(gradient), alpha=size))


Ball = LinfBall | L2Ball


def ball_around(x: Tensor, eps: float, p: float) -> Ball:
    require_norm(p)
    if p == math.inf:
        return LinfBall((x - eps).clamp(0, 1), (x + eps).clamp(0, 1), x, eps)
    return L2Ball(x, eps)
