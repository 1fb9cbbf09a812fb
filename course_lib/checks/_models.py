"""The models that judges hand to answers, and what it means to leave one as it was."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from course_lib.checks._expect import require

# Small, so that whatever an answer adds to it is not lost in rounding.
_PENDING = 2.0**-20


def linear_model(weight: Tensor, bias: Tensor | None = None) -> nn.Sequential:
    """logits = flatten(x) @ weight.T + bias, in evaluation mode."""
    layer = nn.Linear(weight.shape[1], weight.shape[0], dtype=weight.dtype)
    layer.load_state_dict({"weight": weight, "bias": 0 * weight[:, 0] if bias is None else bias})
    return nn.Sequential(nn.Flatten(), layer).eval()


@contextmanager
def left_alone(model: nn.Module, *, any_mode: bool = False) -> Iterator[None]:
    """Require that the block does not change a model that it meets during a training step.

    The weights hold a gradient already, so `backward()` cannot be undone with `zero_grad()`.

    Args:
        any_mode: The statement lets an answer switch between training and evaluation mode.
    """
    state = {name: value.clone() for name, value in model.state_dict().items()}
    modes = [(module, module.training) for module in model.modules()]
    for weight in model.parameters():
        weight.grad = torch.full_like(weight, _PENDING)
    yield
    restore, after = "Leave the model as you found it.", model.state_dict()
    require(list(after) == list(state), "the model has lost or gained a parameter.", restore)
    require(
        all(
            after[name].dtype == was.dtype and after[name].equal(was) for name, was in state.items()
        ),
        "the model's weights or running statistics changed.",
        restore,
    )
    require(
        all(weight.requires_grad for weight in model.parameters()),
        "the model's weights are frozen afterwards.",
        restore,
    )
    require(
        any_mode or all(module.training == was for module, was in modes),
        "a module is in another mode than before.",
        "Note each module's own `training` flag before you switch it, and give it back at the end.",
    )
    gradients = [weight.grad for weight in model.parameters()]
    require(
        all(gradient is not None and gradient.any() for gradient in gradients),
        "the model's weights had a `.grad` before the call, and it is gone.",
        "`zero_grad()` also erases what a training step has collected. "
        "Ask for the input's gradient alone, with `torch.autograd.grad`.",
    )
    require(
        all(gradient is not None and (gradient == _PENDING).all() for gradient in gradients),
        "the `.grad` of the model's weights changed.",
        "`backward()` fills them, and a later training step would use that. "
        "Ask for the input's gradient alone, with `torch.autograd.grad`.",
    )
