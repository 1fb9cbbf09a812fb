"""Correct answers to the chapter's first tasks, which later tasks may call."""

import math

import torch
from torch import Tensor

Table = tuple[Tensor, Tensor, Tensor]


def reliability_bins(confidence: Tensor, correct: Tensor, bins: int) -> Table:
    return tabulate((confidence.double() * bins).ceil() - 1, confidence, correct, bins)


def tabulate(index: Tensor, confidence: Tensor, correct: Tensor, bins: int) -> Table:
    """Count, mean confidence and accuracy, given each prediction's bin."""
    member = (index.clamp(0, bins - 1) == torch.arange(bins)[:, None]).to(confidence.dtype)
    count = member.sum(dim=1)
    return count.long(), member @ confidence / count, member @ correct.to(member.dtype) / count


def weighted_gap(count: Tensor, confidence: Tensor, accuracy: Tensor) -> float:
    return float((count * (accuracy - confidence).abs()).nansum() / count.sum())


def ece(probs: Tensor, y: Tensor, bins: int = 15) -> float:
    confidence, prediction = probs.max(dim=1)
    return weighted_gap(*reliability_bins(confidence, prediction == y, bins))


def fit_temperature(logits: Tensor, y: Tensor) -> float:
    """Bisection on the sign of the NLL's slope, which changes only once."""
    lead = (logits - logits.gather(1, y[:, None])).detach().double()
    low, high = 1e-3, 1e3
    for _ in range(18):
        middle = (low * high) ** 0.5
        too_cold = ((lead / middle).softmax(dim=1) * lead).sum() > 0
        low, high = (middle, high) if too_cold else (low, middle)
    return (low * high) ** 0.5


def near(temperature: float, best: float) -> bool:
    """Within the statement's 5%, whichever of the two that is a share of."""
    return abs(temperature - best) <= 0.0501 * max(abs(temperature), abs(best)) < math.inf


def clear_of_edges(confidence: Tensor, bins: int) -> Tensor:
    """Which confidences fall in the same bin however the edges are rounded."""
    position = confidence.double() * bins
    distance = (position - position.round()).abs()
    edges_are_exact = bins & (bins - 1) == 0
    return (distance > 1e-3) | ((distance == 0) & edges_are_exact)
