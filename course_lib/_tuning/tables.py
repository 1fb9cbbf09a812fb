"""Tables with a million short rows, where NumPy beats PyTorch on a CPU."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor


def empty(shape: torch.Size, dtype: torch.dtype, device: torch.device) -> Tensor:
    """NumPy asks for large memory pages, which makes filling a big result several times faster."""
    if device.type == "cpu":
        return torch.from_numpy(np.empty(shape, torch.empty(0, dtype=dtype).numpy().dtype))
    return torch.empty(shape, dtype=dtype, device=device)


def descending(probs: Tensor) -> tuple[Tensor, Tensor]:
    """A stable sort of each row, largest first, and the order that it took."""
    if not probs.is_cpu or probs.element_size() > 4:
        return probs.sort(dim=1, descending=True, stable=True)
    # Probabilities order as their bits do. With the column in the low bits of the same integer,
    # NumPy's SIMD sort of plain values does the job, several times faster than a stable argsort.
    keys = probs.float().abs().view(torch.int32).long().numpy()
    keys *= -(2**32)
    keys += np.arange(probs.shape[1])
    keys.sort(axis=1)
    keys &= 2**32 - 1
    order = torch.from_numpy(keys)
    return probs.gather(1, order), order


def at_most(values: Tensor, limit: float) -> Tensor:
    """values <= limit."""
    if values.is_cpu and values.element_size() > 2:
        return torch.from_numpy(values.detach().numpy() <= limit)
    return values <= limit


def complement_at_most(limit: float, like: Tensor) -> Callable[[Tensor, Tensor], object]:
    """A function of (p, out) that writes 1 - p <= limit to `out`, for p of the type of `like`."""
    if not like.is_cpu:
        return lambda p, out: torch.le(1 - p, limit, out=out)
    # The condition holds from some float on, and positive floats are ordered as their bits are.
    # Finding that float leaves one comparison per entry, with exactly the subtraction's rounding.
    kind = like.numpy().dtype

    def from_bits(bits: int) -> np.ndarray:
        return np.array(bits, f"i{kind.itemsize}").view(kind)

    up_to_two = range(1 << (8 * kind.itemsize - 2))
    least = bisect_left(up_to_two, True, key=lambda bits: bool(1 - from_bits(bits) <= limit))
    return lambda p, out: np.greater_equal(p.numpy(), from_bits(least), out=out.numpy())
