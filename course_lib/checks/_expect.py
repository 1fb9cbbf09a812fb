"""What judges are written with. Their messages go from type to shape to value."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any

import torch
from torch import Tensor

from course_lib.checks._task import WrongAnswer


def require(condition: Any, found: str, mistake: str) -> None:
    """`found` may hold numbers. `mistake` must not, since a class report counts it."""
    if not condition:
        raise WrongAnswer(found, mistake)


def tensor(
    value: Any, shape: Sequence[int], *, what: str = "the result", nan: str | None = None
) -> Tensor:
    """`value`, detached, if it is a tensor of this shape without NaN.

    Args:
        nan: The mistake to name for a NaN, or "allowed".
    """
    _require_returned(value, what)
    require(isinstance(value, Tensor), f"{what} is a {type(value).__name__}.", "Return a tensor.")
    require(
        tuple(value.shape) == tuple(shape),
        f"{what} has shape {tuple(value.shape)}, not {tuple(shape)}.",
        "Check which dimensions you reduce, and which you keep.",
    )
    require(nan == "allowed" or not value.isnan().any(), f"{what} holds NaN.", nan or _NAN)
    return value.detach().cpu()


def number(value: Any, *, what: str = "the result", nan: str | None = None) -> float:
    """`value` as a float. A tensor or array of one element is as good as a float."""
    _require_returned(value, what)
    if hasattr(value, "shape") and hasattr(value, "item"):
        require(
            math.prod(value.shape) == 1,
            f"{what} has shape {tuple(value.shape)}.",
            "Return one number.",
        )
        value = value.item()
    require(isinstance(value, Real), f"{what} is a {type(value).__name__}.", "Return one number.")
    require(nan == "allowed" or not math.isnan(value), f"{what} is NaN.", nan or _NAN)
    return float(value)


def parts(value: Any, count: int) -> tuple[Any, ...]:
    """`value` as a tuple, if it has `count` parts."""
    _require_returned(value, "the result")
    is_sequence = isinstance(value, tuple | list) or getattr(value, "ndim", 0) > 0
    require(
        is_sequence and len(value) == count,
        f"the result is a {type(value).__name__}, but {count} values are expected.",
        "Return a tuple, in the order that the statement gives.",
    )
    return tuple(value)


def tensors(value: Any, shape: Sequence[int], *names: str, nan: str | None = None) -> list[Tensor]:
    """`value` as one tensor of this shape for each name."""
    named = zip(parts(value, len(names)), names, strict=True)
    return [tensor(part, shape, what=name, nan=nan) for part, name in named]


def close(got: Any, expected: Any, *, atol: float = 1e-5, rtol: float = 1e-4) -> bool:
    got, expected = _doubles(got), _doubles(expected)
    return got.shape == expected.shape and torch.allclose(got, expected, rtol, atol, True)


def equal(
    got: Any,
    expected: Any,
    otherwise: str,
    mistakes: Mapping[str, Callable[[], Any]] | None = None,
    *,
    what: str = "the result",
    atol: float = 1e-5,
    rtol: float = 1e-4,
) -> None:
    """Require `got` to be `expected`.

    Args:
        otherwise: What to say when no known mistake explains the value.
        mistakes: For each known mistake's diagnosis, how to compute what it would have given.
    """
    if close(got, expected, atol=atol, rtol=rtol):
        return
    got, expected = _doubles(got), _doubles(expected)
    found = f"{what} has shape {tuple(got.shape)}, not {tuple(expected.shape)}."
    if got.shape == expected.shape:
        off = ~torch.isclose(got, expected, rtol, atol, True)
        at = tuple(off.nonzero()[0].tolist())
        where = f" at index {list(at)}" if at else ""
        found = f"{what}{where} is {got[at]:.6g}, but should be {expected[at]:.6g}."
    for mistake, would_give in (mistakes or {}).items():
        with suppress(RuntimeError, ValueError, LookupError, ArithmeticError):
            require(not close(got, would_give(), atol=atol, rtol=rtol), found, mistake)
    raise WrongAnswer(found, otherwise)


def raises_value_error(call: Callable[[], Any], found: str, mistake: str) -> None:
    """Require that `call`, which calls the answer, ends in a `ValueError`."""
    try:
        call()
    except WrongAnswer as failure:
        if isinstance(failure.__cause__, ValueError):
            return
        if failure.__cause__ is None:
            raise
    raise WrongAnswer(found, mistake)


def pixels(images: Tensor) -> None:
    """Require that every value lies in [0, 1]."""
    low, high = images.min(), images.max()
    require(
        low >= -1e-6 and high <= 1 + 1e-6,
        f"the result has pixels from {low:.3g} to {high:.3g}.",
        "That is not an image: clamp the result to [0, 1].",
    )


def within(x_adv: Tensor, x: Tensor, eps: float, mistake: str, *, slack: float = 1e-5) -> None:
    """Require that no value has moved by more than `eps`."""
    distance = (x_adv - x).abs().max()
    found = f"a value has moved by {distance:.4g}, but eps is {eps:.4g}."
    require(distance <= eps + slack, found, mistake)


def gradient(value: Any, leaf: Tensor) -> Tensor:
    """Of the sum of `value`. It is zero if an answer has cut `value` off from the graph."""
    if not _is_tracked(value):
        return torch.zeros_like(leaf)
    return torch.autograd.grad(value.sum(), leaf, retain_graph=True, materialize_grads=True)[0]


def same_gradients(
    result: Any, expected: Tensor, leaves: Mapping[str, Tensor], mistake: str, *, atol: float = 1e-5
) -> None:
    """Require that `result` has the gradient of `expected`, for each of the named leaves."""
    for name, leaf in leaves.items():
        wanted = gradient(expected, leaf)
        require(
            _is_tracked(result) or not wanted.any(),
            "the result has no gradient.",
            "Keep it in the graph: do not detach, and avoid `.item()`, `no_grad` and NumPy.",
        )
        equal(gradient(result, leaf), wanted, mistake, what=f"the gradient for {name}", atol=atol)


_NAN = "Look for 0 / 0, 0 * log(0), inf - inf, or the mean of an empty selection."


def _require_returned(value: Any, what: str) -> None:
    require(value is not None, f"{what} is None.", "Is a `return` missing?")


def _is_tracked(value: Any) -> bool:
    return isinstance(value, Tensor) and value.requires_grad


def _doubles(value: Any) -> Tensor:
    return torch.as_tensor(value, dtype=torch.float64).detach()
