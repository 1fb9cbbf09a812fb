"""The convex outer adversarial polytope (Wong and Kolter, 2018).

Each ReLU is replaced by a line and an error (see `_dual`), and that takes bounds on its input.
So the layers are relaxed in order, each with bounds that the ones before it give.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib import _tuning
from course_lib.certify._dual import Relaxed, spread, spread_in_windows
from course_lib.certify._interval import propagate
from course_lib.certify._layers import Layer


def polytope_bound(layers: list[Layer], center: Tensor, radius: Tensor, rows: Tensor) -> Tensor:
    """A lower bound on rows @ output over the input box. `rows` is (N, R, K), the result (N, R)."""
    done: list[Relaxed] = []
    reach = radius  # A cheap overestimate of how far each unit can be from its center.
    for layer in layers:
        step = Relaxed(layer, center.shape[1:])
        if isinstance(layer, nn.ReLU):
            reach = _tightened(done, radius, center, reach)
            lower, upper = center - reach, center + reach
            unstable = (lower < 0) & (upper > 0)
            width = torch.where(unstable, upper - lower, 1.0)
            step.slope = torch.where(unstable, upper / width, (lower >= 0).to(upper.dtype))
            step.error = step.slope * (-lower).relu() / 2
            center, reach = step.slope * center + step.error, step.slope * reach + step.error
        else:
            center, reach = propagate([layer], center, reach)
        done.append(step)
    return (rows @ center[..., None]).squeeze(2) - spread(done, radius, rows)


def _tightened(done: list[Relaxed], radius: Tensor, center: Tensor, reach: Tensor) -> Tensor:
    """The dual bound on each unit's reach after the layers `done`, wherever it can matter."""
    layers, shape = [step.layer for step in done], center.shape[1:]
    if sum(not isinstance(layer, nn.Flatten) for layer in layers) <= 1:
        return reach  # Exact through one layer.
    if isinstance(layers[-1], nn.Flatten):
        before = (values.reshape(-1, *done[-1].shape) for values in (center, reach))
        return _tightened(done[:-1], radius, *before).reshape(center.shape)

    windowed = len(shape) == 3 and all(isinstance(one, nn.Conv2d | nn.ReLU) for one in layers)
    reach = _screened(done, radius, reach)
    # A unit that is stable even under an overestimate has the same slope under a tighter bound.
    doubtful = center.abs() < reach
    values_each = shape.numel() * (128 if windowed else _widest(done))
    parts = []
    for few in _tuning.handfuls(len(center), values_each, center):
        steps = [step.of(few) for step in done]
        if windowed:
            parts.append(spread_in_windows(steps, radius[few], shape))
        else:
            parts.append(_tightened_units(steps, radius[few], reach[few], doubtful[few]))
    return torch.cat(parts)


def _tightened_units(done: list[Relaxed], radius: Tensor, reach: Tensor, wanted: Tensor) -> Tensor:
    """`reach`, with the dual bound in place of at least the `wanted` entries."""
    shape, last = reach.shape[1:], done[-1].layer
    columns, reach = _tuning.columns_covering(wanted.flatten(1)), reach.flatten(1)
    for part in _tuning.pieces(columns.shape[1], len(radius) * _widest(done), radius):
        units = columns[:, part]
        if isinstance(last, nn.Linear) and len(shape) == 1:
            found = spread(done[:-1], radius, F.embedding(units, last.weight))
        else:
            rows = units[..., None] == torch.arange(shape.numel(), device=units.device)
            found = spread(done, radius, rows.to(radius.dtype).unflatten(2, shape))
        reach = reach.scatter(1, units, found.to(reach.dtype))
    return reach.view(-1, *shape)


def _screened(done: list[Relaxed], radius: Tensor, reach: Tensor) -> Tensor:
    """A smaller overestimate after Linear, ReLU, Linear, from |a| . r <= ||a|| ||r||."""
    match [step for step in done if not isinstance(step.layer, nn.Flatten)]:
        case [
            Relaxed(nn.Linear() as first, [_]),
            Relaxed(slope=Tensor() as slope, error=Tensor() as error),
            Relaxed(nn.Linear() as second),
        ] if _tuning.screening_pays(first.weight, slope):
            lengths = _tuning.row_lengths_at_most(second.weight, slope, first.weight)
            from_input = lengths * radius.flatten(1).norm(dim=1, keepdim=True)
            return reach.minimum(from_input + error @ second.weight.abs().T)
    return reach


def _widest(done: list[Relaxed]) -> int:
    return max(step.shape.numel() for step in done)
