"""Ways to multiply less in the polytope bound. They read values, so a GPU does without them."""

import torch
import torch.nn.functional as F
from torch import Tensor

_LEADING_DIRECTIONS = 16


def columns_covering(mask: Tensor) -> Tensor:
    """Equally many column indices per row, among them all of that row's True entries."""
    count = max(1, int(mask.sum(dim=1).max())) if mask.is_cpu else mask.shape[1]
    return mask.float().topk(count, dim=1, sorted=False).indices


def sparse_product(rows: Tensor, weight: Tensor, slope: Tensor | None) -> Tensor:
    """rows @ weight, for rows (N, R, D) that are 0 wherever the example's `slope` (N, D) is."""
    if slope is None or not rows.is_cpu or rows.ndim != 3 or rows.shape[1] < 64:
        return rows @ weight
    live = columns_covering(slope != 0)
    return rows.gather(2, live[:, None].expand(-1, rows.shape[1], -1)) @ F.embedding(live, weight)


def screening_pays(weight: Tensor, slope: Tensor) -> bool:
    """`row_lengths_at_most` costs an eigendecomposition, which many examples must share."""
    plain = weight.is_cpu and weight.element_size() >= 4 and not torch.is_grad_enabled()
    return plain and 4 * _LEADING_DIRECTIONS <= len(weight) <= min(weight.shape[1], 8 * len(slope))


def row_lengths_at_most(left: Tensor, slope: Tensor, right: Tensor) -> Tensor:
    """Bounds (N, R) on the L2 norms of the rows of left @ diag(slope[n]) @ right.

    A row a of left @ diag(slope) has squared length a G a, for G = right @ right.T. Raising all
    but G's leading eigenvalues to the largest of the rest leaves few products to compute.
    """
    values, vectors = torch.linalg.eigh(right @ right.T)
    rest = values[-_LEADING_DIRECTIONS - 1].clamp(min=0)
    leading = (vectors * (values - rest).clamp(min=0).sqrt())[:, -_LEADING_DIRECTIONS:]
    along = torch.einsum("ndk,rd->nkr", slope[..., None] * leading, left)
    return (rest * slope.square() @ left.square().T + along.square().sum(dim=1)).sqrt()
