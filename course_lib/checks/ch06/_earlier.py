"""A correct `expected_gradient`, for the task that builds on it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def mean_gradient(model: nn.Module, x: Tensor, y: Tensor, draws: int) -> Tensor:
    with torch.enable_grad():
        x = x.detach().requires_grad_()
        total = F.cross_entropy(model(torch.cat([x] * draws)), y.repeat(draws), reduction="sum")
        return torch.autograd.grad(total / draws, x)[0]
