"""`python -m benchmarks.gpu`: course_lib beside plain PyTorch loops, on CUDA or MPS.

It needs only course_lib's own dependencies. `--rehearse` runs a tiny version on any device.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils.data import DataLoader, TensorDataset

from benchmarks.race import Race, print_header
from course_lib import attacks, certify, data, metrics, models, training, zoo
from course_lib._runtime import best_device

DEVICE = best_device()


def plain_fit(model: nn.Module, train: data.Data, epochs: int) -> None:
    """The loop of most tutorials: batches come from the host, and each loss goes back to it."""
    loader = DataLoader(TensorDataset(*train), batch_size=128, shuffle=True)
    optimizer = torch.optim.Adam(model.to(DEVICE).parameters())
    steps, total = epochs * len(loader), 0.0
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, steps, cycle_momentum=False)
    for _ in range(epochs):
        for x, y in loader:
            optimizer.zero_grad()
            loss = F.cross_entropy(model(x.to(DEVICE)), y.to(DEVICE))
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()


def plain_pgd_accuracy(model: nn.Module, images: Tensor, labels: Tensor) -> float:
    right = 0
    for x, y in zip(images.split(1000), labels.split(1000), strict=True):
        x_adv = (x + torch.empty_like(x).uniform_(-0.1, 0.1)).clamp(0, 1)
        for _ in range(40):
            loss = F.cross_entropy(model(x_adv.requires_grad_()), y)
            step = 0.25 / 40 * torch.autograd.grad(loss, x_adv)[0].sign()
            x_adv = (x_adv.detach() + step).clamp(x - 0.1, x + 0.1).clamp(0, 1)
        right += int((model(x_adv).argmax(dim=1) == y).sum())
    return right / len(labels)


@torch.no_grad()
def plain_certified_share(model: nn.Module, images: Tensor, labels: Tensor) -> float:
    *hidden, last = model.children()
    proved = 0
    for x, y in zip(images.split(1000), labels.split(1000), strict=True):
        lower, upper = (x - 0.1).clamp(min=0), (x + 0.1).clamp(max=1)
        for layer in hidden:
            if isinstance(layer, nn.Conv2d | nn.Linear):
                sizes = {"weight": layer.weight.abs(), "bias": x.new_zeros(len(layer.weight))}
                center = layer((upper + lower) / 2)
                radius = torch.func.functional_call(layer, sizes, (upper - lower) / 2)
                lower, upper = center - radius, center + radius
            else:
                lower, upper = layer(lower), layer(upper)
        rows, offset = last.weight[y, None] - last.weight, last.bias[y, None] - last.bias
        margins = torch.minimum(rows * lower[:, None], rows * upper[:, None]).sum(dim=2) + offset
        proved += int((margins >= 0).all(dim=1).sum())
    return proved / len(labels)


def races(rows: int, epochs: int) -> Iterator[Race]:
    train, test = data.load(split="train").take(rows), data.load(device=DEVICE).take(rows)

    def mean_accuracy(
        network: Callable[..., nn.Module], count: int, plain: bool, shape: Callable[..., Tensor]
    ) -> float:
        members = [network(seed=seed).to(DEVICE) for seed in range(count)]
        shaped = data.Data(shape(train.x), train.y)
        if plain:
            for member in members:
                plain_fit(member, shaped, epochs)
        elif count == 1:
            training.fit(members[0], shaped, epochs=epochs, progress=False)
        else:
            training.fit_ensemble(members, shaped, epochs=epochs, progress=False)
        x = shape(test.x)
        return sum(metrics.accuracy(models.logits(m, x), test.y) for m in members) / count

    def like_cifar(x: Tensor) -> Tensor:
        return F.pad(x, [2] * 4).repeat(1, 3, 1, 1)

    for job, network, count, shape in (
        ("Train the CNN", models.cnn, 1, torch.clone),
        ("Train 5 CNNs", models.cnn, 5, torch.clone),
        ("Train ResNet-18", models.resnet18, 1, like_cifar),
    ):
        ours, plain = (partial(mean_accuracy, network, count, p, shape) for p in (False, True))
        yield Race(job, ours, {"plain loop": plain}, tolerance=0.03)
    for name in ("standard", "pgd"):
        model = zoo.load(name, device=DEVICE)
        ours = partial(attacks.robust_accuracy, model, *test, 0.1, attack=attacks.pgd, steps=40)
        plain = partial(plain_pgd_accuracy, model, *test)
        yield Race(f"PGD-40 accuracy, `{name}`", ours, {"plain loop": plain}, tolerance=0.015)
    model = zoo.load("ibp", device=DEVICE)
    yield Race(
        "Interval certificates, `ibp`",
        lambda: certify.certified(model, *test, 0.1, method="interval").float().mean().item(),
        {"plain loop": partial(plain_certified_share, model, *test)},
        tolerance=0.003,
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=__doc__)
    parser.add_argument("--rehearse", action="store_true", help="too small for figures to count")
    rehearse = parser.parse_args().rehearse
    if DEVICE.type == "cpu" and not rehearse:
        sys.exit("This machine has neither CUDA nor MPS. `make bench` measures the CPU.")
    print_header(torch.cuda.get_device_name() if DEVICE.type == "cuda" else DEVICE.type)
    agreed = [race.run() for race in (races(8, 2) if rehearse else races(12_000, 2))]
    if not (rehearse or all(agreed)):
        sys.exit("Some results disagree, so their ratios mean nothing.")


if __name__ == "__main__":
    main()
