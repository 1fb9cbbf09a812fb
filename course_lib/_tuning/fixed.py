"""Channels-last stand-ins for layers whose weights stay as they are, as under an attack."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from course_lib._tuning.convolutions import conv_backward


class FixedConv:
    """A channels-last copy of a `Conv2d` that has a gradient for its input alone."""

    def __init__(self, conv: Any) -> None:
        self.weight = conv.weight.detach().clone(memory_format=torch.channels_last)
        self.bias = None if conv.bias is None else conv.bias.detach()
        self.kernel_size, self.stride, self.padding = conv.kernel_size, conv.stride, conv.padding
        self.dilation, self.groups = conv.dilation, conv.groups

    @staticmethod
    def handles(conv: Any) -> bool:
        plain = conv.padding_mode == "zeros" and not isinstance(conv.padding, str)
        return plain and not torch.is_autocast_enabled("cpu")

    def convolve(self, x: Tensor) -> Tensor:
        geometry = self.stride, self.padding, self.dilation, self.groups
        return F.conv2d(x, self.weight, self.bias, *geometry)

    def __call__(self, x: Tensor) -> Tensor:
        return _Convolve.apply(x, self) if x.requires_grad else self.convolve(x)


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, conv: FixedConv) -> Tensor:
        ctx.conv, ctx.shape = conv, x.shape[1:]
        return conv.convolve(x)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return conv_backward(ctx.conv, gradients[0], ctx.shape), None


class FlatLinear:
    """`Flatten` and then `Linear`. Reordering the weights once saves reordering every input."""

    def __init__(self, linear: Any) -> None:
        self.linear = linear
        self.by_channels: dict[int, Tensor] = {}

    def __call__(self, x: Tensor) -> Tensor:
        if (channels := x.shape[1]) not in self.by_channels:
            weight = self.linear.weight.detach()
            self.by_channels[channels] = weight.unflatten(1, (channels, -1)).mT.flatten(1)
        return F.linear(x.movedim(1, -1).flatten(1), self.by_channels[channels], self.linear.bias)
