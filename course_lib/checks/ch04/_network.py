"""A classifier whose loss has a gradient in closed form, for judging gradient attacks."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Network(nn.Module):
    """logits = weight @ features + bias, the features being the pixels or cos(frequency * pixels).

    With a frequency, the gradient changes sign along an attack's path, and is zero at black.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None = None, frequency: float = 0.0) -> None:
        super().__init__()
        bias = torch.zeros(len(weight)) if bias is None else bias
        self.weight, self.bias = nn.Parameter(weight.clone()), nn.Parameter(bias.clone())
        self.frequency = frequency
        self.eval()

    def forward(self, x: Tensor) -> Tensor:
        features = (self.frequency * x).cos() if self.frequency else x
        # Dropout exposes an attack that switches the model to training mode.
        features = F.dropout(features.flatten(1), 0.5, self.training)
        return F.linear(features, self.weight.to(x.dtype), self.bias.to(x.dtype))


@torch.no_grad()
def loss_gradient(model: Network, x: Tensor, y: Tensor) -> Tensor:
    """Each example's gradient of cross-entropy: (p - onehot) W, times the features' slope."""
    errors = model(x).softmax(dim=1) - F.one_hot(y, len(model.weight))
    gradient = (errors @ model.weight.to(x.dtype)).view(x.shape)
    return (
        gradient * -model.frequency * (model.frequency * x).sin() if model.frequency else gradient
    )
