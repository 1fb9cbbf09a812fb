"""How much work to do at once."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

Model = Callable[[Tensor], Tensor]

# Input values per pass through a model: enough to hide what each kernel costs to start, and on a
# CPU few enough that activations stay in its last cache.
PASS_VALUES = {"cpu": 2**18, "gpu": 2**22}
# An attack pads its batches to multiples of this, so a whole pass is one already.
ROW_MULTIPLE = 8
# Input values that an attack keeps state for at once. This is what keeps memory flat.
BLOCK_VALUES = {"cpu": 2**20, "gpu": 2**23}
# Reading a result stalls a GPU until its queue of work is empty.
STEPS_BETWEEN_LOOKS = {"cpu": 1, "gpu": 8}


def _rows(x: Tensor, values: dict[str, int]) -> int:
    return max(1, values["cpu" if x.is_cpu else "gpu"] // max(1, x.shape[1:].numel()))


def _slices(count: int, size: int) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, max(count, 1), size))


def passes(x: Tensor) -> Iterator[slice]:
    """Row ranges for one pass through a model each."""
    rows = _rows(x, PASS_VALUES)
    return _slices(len(x), rows - rows % ROW_MULTIPLE or rows)


def blocks(x: Tensor) -> Iterator[slice]:
    """Row ranges to attack one after the other."""
    return _slices(len(x), _rows(x, BLOCK_VALUES))


def pieces(count: int, values_each: int, like: Tensor) -> Iterator[slice]:
    """Ranges over `count` items that each need `values_each` values of working memory."""
    return _slices(count, max(1, (2**21 if like.is_cpu else 2**28) // max(1, values_each)))


def handfuls(count: int, values_each: int, like: Tensor) -> Iterator[slice]:
    """As `pieces`, but small enough for a CPU's cache. Fewer examples also share more zeros."""
    return pieces(count, values_each * (3 if like.is_cpu else 1), like)


def forward(model: Model, x: Tensor) -> Tensor:
    """`model(x)` without gradients, a pass at a time."""
    with torch.no_grad():
        return torch.cat([model(x[rows]) for rows in passes(x)])


def time_to_look(step: int, x: Tensor) -> bool:
    """Whether to read results now."""
    return step % STEPS_BETWEEN_LOOKS["cpu" if x.is_cpu else "gpu"] == 0


def worth_dropping(done: Tensor) -> bool:
    """Dropping finished examples copies the state of all others, so wait for a few of them."""
    return int(done.sum()) * 32 >= len(done)


def copy_rows(target: Tensor, source: Tensor, mask: Tensor) -> None:
    """target = where(mask, source, target), in place, for a mask of shape (N, 1, ...)."""
    if target.is_cpu:  # PyTorch does not vectorize `where` on a CPU, but it does `lerp`.
        target.lerp_(source, mask.to(target.dtype))
    else:
        torch.where(mask, source, target, out=target)


def equal_rows(first: Tensor, second: Tensor) -> Tensor:
    """Which rows are equal, shape (N,)."""
    return (first - second).flatten(1).abs_().amax(dim=1) == 0
