"""The training loop."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from tqdm import tqdm

from course_lib import _tuning, models
from course_lib._require import require_count, require_labels, require_nonnegative, require_tensor
from course_lib._runtime import autograd_allowed, best_device, in_mode, ordinary, seeded
from course_lib.training._resume import Snapshot

History = list[dict[str, float]]


class Batch(NamedTuple):
    """What a loss gets: examples, their rows in the data, and the share of training done."""

    x: Tensor
    y: Tensor
    index: Tensor  # type: ignore[assignment]
    progress: float


Loss = Callable[[nn.Module, Batch], Tensor]


def cross_entropy(model: nn.Module, batch: Batch) -> Tensor:
    """The usual loss: mean of -log p(y)."""
    return F.cross_entropy(model(batch.x), batch.y)


def fit(
    model: nn.Module,
    data: tuple[Tensor, Tensor],
    *,
    epochs: int,
    loss: Loss = cross_entropy,
    batch_size: int = 128,
    lr: float = 3e-3,
    weight_decay: float = 0.0,
    seed: int | None = 0,
    device: torch.device | str | None = None,
    mixed_precision: bool | None = None,
    after_epoch: Callable[[nn.Module], dict[str, float]] | None = None,
    resume: Path | str | None = None,
    progress: bool = True,
) -> History:
    """Train `model` in place with AdamW, the learning rate rising to `lr` and falling to zero.

    The model and all the data move to `device` for the training, and the model comes back to the
    device and the mode that it was found in.

    Args:
        data: Inputs and targets, such as `data.load` returns.
        loss: `loss(model, batch)` gives the number to minimize.
        seed: Fixes the shuffling and every other draw, but not the weights that the model has.
        device: By default CUDA, else Apple's MPS, else the CPU.
        mixed_precision: Compute in bfloat16. By default only where it pays: large models on CUDA.
        after_epoch: Gets the model in evaluation mode, and returns figures for the history.
        resume: A file for the state after each epoch. If it exists, training goes on from it.
        progress: Show a progress bar.

    Returns:
        Per epoch, a dictionary with `epoch` (from 1), the mean `loss`, and `after_epoch`'s figures.
    """
    _require_training_data(model, data, loss)
    require_count(epochs, "epochs")
    require_count(batch_size, "batch_size")
    require_nonnegative(lr, "lr")
    device = best_device() if device is None else torch.device(device)
    if mixed_precision is None:
        mixed_precision = _tuning.mixed_precision_pays(model, device)

    with (
        autograd_allowed(),
        _moved(model, device),
        in_mode(model, training=True),
        seeded(seed, device),
    ):
        x, y = (ordinary(part).to(device) for part in data)
        weights = [weight for weight in model.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(
            weights, lr, weight_decay=weight_decay, **_tuning.adam_options(weights[0])
        )
        # Equal batches: a last one of a single example would break batch normalization.
        batches = math.ceil(len(x) / batch_size)
        settings = {"epochs": epochs, "rows": len(x), "batch_size": batch_size, "lr": lr}
        snapshot = Snapshot(resume, settings | {"seed": seed}, model, optimizer, device)
        history = snapshot.restore()
        # Any other loss may look inside the model, so it gets the model itself.
        network: Any = _tuning.for_training(model) if loss is cross_entropy else model

        todo = range(len(history), epochs)
        steps = len(todo) * batches
        with tqdm(
            total=steps, unit="batch", disable=not progress, leave=False, mininterval=1
        ) as bar:
            for epoch in todo:
                total = torch.zeros((), device=device)
                order = torch.randperm(len(x), device=device)
                for step, index in enumerate(order.tensor_split(batches), start=epoch * batches):
                    done = step / (epochs * batches)
                    optimizer.param_groups[0]["lr"] = lr * _one_cycle(done)
                    optimizer.zero_grad()
                    batch = Batch(x.index_select(0, index), y.index_select(0, index), index, done)
                    with _tuning.autocast(device, mixed_precision):
                        value = loss(network, batch)
                    value.backward()
                    optimizer.step()
                    total += value.detach()
                    bar.update()
                optimizer.zero_grad()
                history.append(_summary(model, epoch + 1, total.item() / batches, after_epoch))
                bar.set_postfix(history[-1], refresh=False)
                snapshot.save(history)
    return history


def _one_cycle(done: float) -> float:
    """The share of the peak learning rate: up for a quarter of the training, then down."""
    if done < 0.25:
        return 0.04 + 0.96 * done / 0.25
    return (1 + math.cos(math.pi * (done - 0.25) / 0.75)) / 2


def _summary(
    model: nn.Module,
    epoch: int,
    loss: float,
    after_epoch: Callable[[nn.Module], dict[str, float]] | None,
) -> dict[str, float]:
    if not math.isfinite(loss):
        raise ValueError(f"The loss was {loss} in epoch {epoch}. Check the data, or lower lr.")
    with in_mode(model, training=False):
        return {"epoch": epoch, "loss": loss, **(after_epoch(model) if after_epoch else {})}


@contextmanager
def _moved(model: nn.Module, device: torch.device) -> Iterator[None]:
    home = next(model.parameters()).device
    try:
        model.to(device)
        with _tuning.training_layout(model, device):
            yield
    finally:
        model.to(home)


def _require_training_data(model: nn.Module, data: tuple[Tensor, Tensor], loss: Loss) -> None:
    if not isinstance(data, tuple | list) or len(data) != 2:
        raise ValueError(f"data is a {type(data).__name__}. Pass a pair of tensors, (x, y).")
    x, y = data
    require_tensor(x, "x")
    require_tensor(y, "y")
    if len(x) != len(y) or not len(x):
        raise ValueError(f"x has {len(x)} rows and y {len(y)}. They need the same, at least one.")
    if not any(weight.requires_grad for weight in model.parameters()):
        raise ValueError("The model has no weights that require a gradient.")
    if loss is cross_entropy and y.ndim == 1 and y.dtype != torch.long:
        raise ValueError(f"y has type {y.dtype}. Pass y.long(), or a loss for regression.")
    if loss is cross_entropy and y.ndim == 1:
        # On CUDA a label out of range is an assertion that ruins the whole process.
        first = x[:1].to(next(model.parameters()).device)
        require_labels(y, len(x), models.logits(model, first).shape[1])
