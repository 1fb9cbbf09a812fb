"""The product of a network's layerwise Lipschitz constants."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn

from course_lib.checks import _expect as expect
from course_lib.checks._models import left_alone
from course_lib.checks._task import Answer, Case, Task


def _matrices(model: nn.Sequential, shape: tuple[int, ...]) -> Iterator[Tensor]:
    """Each affine layer as the matrix that it applies to a flattened input."""
    x = torch.zeros(1, *shape)
    for layer in model:
        if isinstance(layer, nn.Linear | nn.Conv2d):
            yield (layer(torch.eye(x.numel()).view(-1, *x.shape[1:])) - layer(x)).flatten(1)
        x = torch.zeros_like(layer(x))


def judge(
    answer: Answer, model: nn.Sequential, shape: tuple[int, ...], generator: torch.Generator
) -> None:
    with torch.no_grad():
        for name, values in model.eval().named_parameters():
            values.normal_(std=2.0 if "bias" in name else 0.7, generator=generator)
        matrices = list(_matrices(model, shape))
    kernels = [w.detach().flatten(1) for name, w in model.named_parameters() if "weight" in name]
    with left_alone(model):
        got = expect.number(answer(model, shape))

    def norms(tables: list[Tensor], kind: int | str = 2) -> Tensor:
        return torch.stack([torch.linalg.matrix_norm(table, kind) for table in tables])

    expect.equal(
        got,
        norms(matrices).prod(),
        "Multiply the largest singular values of the layers' linear maps, without their biases. "
        "If you use power iteration, give it a few hundred steps.",
        {
            "That is the Frobenius norm. You need the largest singular value: ord=2.": (
                lambda: norms(matrices, "fro").prod()
            ),
            "Stretch factors multiply. They do not add.": lambda: norms(matrices).sum(),
            "A reshaped kernel is not the convolution's matrix: overlapping windows use each "
            "pixel several times.": lambda: norms(kernels).prod(),
        },
        atol=0,
        rtol=0.02,
    )


def cases(generator: torch.Generator) -> Iterator[Case]:
    dense = nn.Sequential(nn.Linear(7, 6), nn.ReLU(), nn.Linear(6, 4))
    padded = nn.Sequential(nn.Conv2d(1, 2, 3, padding=1))
    mixed = nn.Sequential(
        nn.Conv2d(2, 3, 3, stride=2, padding=1),
        nn.ReLU(),
        nn.Conv2d(3, 2, 2, bias=False),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(12, 3),
    )
    for model, shape in ((dense, (7,)), (padded, (1, 5, 5)), (mixed, (2, 6, 8))):
        yield {"model": model, "shape": shape, "generator": generator}


TASK = Task(judge, cases)
