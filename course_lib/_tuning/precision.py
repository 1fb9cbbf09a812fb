"""Number formats and fused kernels."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn


def rounding(x: Tensor) -> float:
    """The relative noise of a model's outputs. CUDA convolutions keep ten bits by default."""
    return 2e-3 if x.is_cuda else max(2e-5, 4 * torch.finfo(x.dtype).eps)


@contextmanager
def full_precision(device: torch.device) -> Iterator[None]:
    """A proof needs all of float32, whatever CUDA's default or the caller would round to."""
    backends: Any = torch.backends
    kernels = (
        backends.cudnn.conv,
        backends.cuda.matmul,
        backends.mkldnn.conv,
        backends.mkldnn.matmul,
    )
    found = [kernel.fp32_precision for kernel in kernels]
    casts = torch.amp.is_autocast_available(device.type)
    try:
        for kernel in kernels:
            kernel.fp32_precision = "ieee"
        with torch.autocast(device.type, enabled=False) if casts else nullcontext():
            yield
    finally:
        for kernel, precision in zip(kernels, found, strict=True):
            kernel.fp32_precision = precision


def mixed_precision_pays(model: nn.Module, device: torch.device) -> bool:
    """Small networks wait for kernel launches, and casts only add to those."""
    large = sum(weight.numel() for weight in model.parameters()) > 5_000_000
    return large and device.type == "cuda" and torch.cuda.is_bf16_supported(False)


def autocast(device: torch.device, enabled: bool) -> AbstractContextManager[Any]:
    # Cached casts made during a loss's inner attack would carry no gradient to the weights.
    if enabled:
        return torch.autocast(device.type, torch.bfloat16, cache_enabled=False)
    return nullcontext()


def adam_options(parameter: Tensor) -> dict[str, Any]:
    """One kernel for the whole update, where there is one."""
    return {"fused": parameter.device.type in ("cpu", "cuda")}
