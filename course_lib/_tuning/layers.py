"""The same network, arranged to run faster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from course_lib._tuning.fixed import FixedConv, FlatLinear
from course_lib._tuning.sizes import ROW_MULTIPLE, Model

_ANY_LAYOUT = (nn.Conv2d, nn.ReLU, nn.MaxPool2d, nn.AvgPool2d, nn.BatchNorm2d, nn.Flatten)
_ROW_BY_ROW = (nn.Conv2d, nn.ReLU, nn.MaxPool2d, nn.AvgPool2d, nn.Linear, FlatLinear)


def layers_of(model: Model) -> list[Model]:
    """The steps of a plain `nn.Sequential`, however nested. Anything else is one step."""
    if type(model) is nn.Sequential and not has_hooks(model):
        return [layer for child in model for layer in layers_of(child)]
    return [model]


def has_hooks(layer: Model) -> bool:
    """Hooks can change what a layer computes, so its type no longer tells."""
    kinds = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks", "_backward_pre_hooks")
    return any(getattr(layer, kind, None) for kind in kinds) or "forward" in getattr(
        layer, "__dict__", ()
    )


def for_training(model: Model) -> Model:
    """The same function of the same weights, with less work for its ReLUs."""
    return _chain(_with_cheap_relus(layers_of(model)))


def for_attack(model: Model, x: Tensor) -> Model:
    """The same function, for many passes on a CPU with the weights that the model has now."""
    layers = layers_of(model)
    if not x.is_cpu or x.dtype != torch.float32 or not any(_is(one, nn.Conv2d) for one in layers):
        return model
    for i in reversed(range(len(layers) - 1)):
        flatten: Any = layers[i]
        whole = _is(flatten, nn.Flatten) and (flatten.start_dim, flatten.end_dim) == (1, -1)
        if whole and _is(layers[i + 1], nn.Linear):
            layers[i : i + 2] = [FlatLinear(layers[i + 1])]
    steps: list[Model] = []
    for layer in _with_cheap_relus(layers):
        if _is(layer, nn.Conv2d) and FixedConv.handles(layer):
            steps.append(FixedConv(layer))
        elif layer is torch.relu_ or _is(layer, FlatLinear, *_ANY_LAYOUT):
            steps.append(layer)
        else:  # It may call .view, which channels-last would break.
            steps += [Tensor.contiguous, layer]
    row_by_row = all(_is(layer, *_ROW_BY_ROW) for layer in layers)
    return _in_few_sizes(_chain(steps)) if row_by_row else _chain(steps)


def _in_few_sizes(model: Model) -> Model:
    """PyTorch builds and keeps kernels for each batch size, and an attack's keeps changing."""

    def run(x: Tensor) -> Tensor:
        if len(x) < ROW_MULTIPLE or not (missing := -len(x) % ROW_MULTIPLE):
            return model(x)
        return model(torch.cat([x, x.new_zeros(missing, *x.shape[1:])]))[: len(x)]

    return run


def _with_cheap_relus(layers: list[Model]) -> list[Model]:
    """Each ReLU as late as it can be, and in place where nothing else needs its input.

    After pooling, a ReLU has a quarter of the values to look at. After `Flatten`, its gradient
    and its values have one memory layout, without which its backward pass is ten times slower.
    """
    layers, spare = list(layers), False
    for i in range(len(layers)):
        if _is(layers[i], nn.ReLU):
            if i + 1 < len(layers) and _is(layers[i + 1], nn.MaxPool2d, nn.Flatten):
                layers[i], layers[i + 1] = layers[i + 1], layers[i]
            elif spare:
                layers[i] = torch.relu_
        if not _is(layers[i], nn.Flatten):
            spare = _is(layers[i], nn.Conv2d, nn.Linear, nn.MaxPool2d)
    return layers


def _chain(steps: list[Model]) -> Model:
    def run(x: Tensor) -> Tensor:
        for step in steps:
            x = step(x)
        return x

    return run


def _is(layer: Model, *kinds: type) -> bool:
    return type(layer) in kinds and not has_hooks(layer)


@contextmanager
def training_layout(model: nn.Module, device: torch.device) -> Iterator[None]:
    """Channels-last convolutions while training, for models known not to call `.view`."""
    known = ("torch.nn.", "torchvision.models.resnet", "course_lib.models")
    safe = all(type(module).__module__.startswith(known) for module in model.modules())
    weights = [m.weight for m in model.modules() if safe and type(m) is nn.Conv2d]
    for weight in weights:
        weight.data = weight.data.to(memory_format=torch.channels_last)
    try:
        yield
    finally:
        for weight in weights:
            weight.data = weight.data.clone(memory_format=torch.contiguous_format)
