"""A correct `affine_bounds`, for the task that builds on it."""

import torch
from torch import Tensor


def affine_box(lower: Tensor, upper: Tensor, weight: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
    """Each term of the sum takes its extremes at the ends of its own interval."""
    at_lower, at_upper = lower[:, None] * weight, upper[:, None] * weight
    least, most = torch.minimum(at_lower, at_upper), torch.maximum(at_lower, at_upper)
    return least.sum(dim=2) + bias, most.sum(dim=2) + bias
