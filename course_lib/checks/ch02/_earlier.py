"""A correct `paste_patch`, for the task that builds on it."""

import torch
from torch import Tensor


def pasted(x: Tensor, patch: Tensor, corners: Tensor) -> Tensor:
    corners = torch.as_tensor(corners)
    rows = torch.arange(x.shape[2]) - corners[:, :1]
    columns = torch.arange(x.shape[3]) - corners[:, 1:]
    row, column = rows.clamp(0, patch.shape[1] - 1), columns.clamp(0, patch.shape[2] - 1)
    covered = (rows == row)[:, None, :, None] & (columns == column)[:, None, None, :]
    return torch.where(covered, patch[:, row[:, :, None], column[:, None]].transpose(0, 1), x)
