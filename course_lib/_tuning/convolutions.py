"""Convolutions run backward, which is most of what attacks and bounds cost on a CPU."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.grad import conv2d_input


def conv_backward(conv: Any, g: Tensor, shape: torch.Size) -> Tensor:
    """The convolution's transpose, for inputs of shape (C, H, W)."""
    if isinstance(conv.padding, str):
        full = _conv_transpose(conv, g.movedim(1, 3)).movedim(3, 1)
        top, left = ((full.shape[dim] - shape[dim]) // 2 for dim in (-2, -1))
        return full[..., top : top + shape[-2], left : left + shape[-1]]
    if g.is_cpu and _is_thin(conv):
        patches = torch.bmm(conv.weight.flatten(1).T.expand(len(g), -1, -1), g.flatten(2))
        geometry = conv.kernel_size, conv.dilation, conv.padding, conv.stride
        # As the channels of one image, the examples need one call instead of one each.
        return F.fold(patches.flatten(0, 1), shape[1:], *geometry).view(len(g), *shape)
    return conv2d_input(
        (len(g), *shape), conv.weight, g, conv.stride, conv.padding, conv.dilation, conv.groups
    )


def conv_transpose(conv: nn.Conv2d, g: Tensor) -> Tensor:
    """The transpose over every position that the convolution reads, padding included.

    Both `g` and the result have their channels last: (N, H, W, C).
    """
    count, height, width, channels = g.shape
    line = width * channels
    if not (g.is_cpu and line <= 128 and count > 4 * line):
        return _conv_transpose(conv, g)
    # For many tiny images, a matrix product per line of pixels is faster than a CPU's kernel.
    band = _conv_transpose(conv, torch.eye(line, dtype=g.dtype).view(-1, 1, width, channels))
    stride, span = conv.stride[0], band.shape[1]
    result = g.new_zeros(count, (height - 1) * stride + span, *band.shape[2:])
    for i, pixels in enumerate(g.unbind(dim=1)):
        reached = result[:, i * stride : i * stride + span].view(count, -1)
        reached.addmm_(pixels.flatten(1), band.flatten(1).to(g.dtype))
    return result


def _conv_transpose(conv: nn.Conv2d, g: Tensor) -> Tensor:
    return F.conv_transpose2d(
        g.movedim(3, 1), conv.weight, None, conv.stride, 0, 0, conv.groups, conv.dilation
    ).movedim(1, 3)


def _is_thin(conv: Any) -> bool:
    """CPU kernels work on eight input channels at a time, so an image's one or three waste them."""
    return conv.groups == 1 and conv.weight.shape[1] <= 3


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
        return _ThinConv.apply(x, self) if x.requires_grad and _is_thin(self) else self.convolve(x)


class _ThinConv(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, conv: FixedConv) -> Tensor:
        ctx.conv, ctx.shape = conv, x.shape[1:]
        return conv.convolve(x)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return conv_backward(ctx.conv, gradients[0], ctx.shape), None
