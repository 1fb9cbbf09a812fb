import math

import pytest
import torch
import torch.nn.functional as F
from torch import nn

from course_lib import losses, models, training
from course_lib.training import Batch

LOSSES = {
    "pgd": losses.pgd(0.1, steps=2),
    "pgd-l2": losses.pgd(1.0, p=2, steps=2, warmup=0.5),
    "mixed": losses.mixed(0.1),
    "fast": losses.fast(0.1),
    "trades": losses.trades(0.1, steps=2, beta=1),
    "interval": losses.interval(0.02),
    "polytope": losses.polytope(0.02),
    "noise": losses.gaussian_noise(0.25),
}


@pytest.fixture
def binary(linear):
    """A linear model, a batch, and the loss when every margin falls by eps times a dual norm."""
    weight = torch.randn(2, 6)
    model, x, y = linear(weight), 0.3 + 0.4 * torch.rand(30, 6), torch.randint(2, (30,))
    margin = model(x).diff().squeeze(1) * (2 * y - 1)

    def worst(eps, dual=1):
        return F.softplus(eps * (weight[0] - weight[1]).norm(p=dual) - margin).mean().item()

    return model, Batch(x, y, torch.arange(30), 1.0), worst


def test_losses_reach_the_exact_worst_case_of_a_linear_model(binary):
    model, batch, worst = binary
    for loss, expected in [
        (losses.pgd(0.1), worst(0.1)),
        (losses.pgd(0.1, warmup=2), worst(0.05)),
        (losses.mixed(0.1, clean_weight=0.25), 0.25 * worst(0) + 0.75 * worst(0.1)),
        (losses.interval(0.1), (worst(0) + worst(0.1)) / 2),
        (losses.polytope(0.1), worst(0.1)),
        (losses.gaussian_noise(0), worst(0)),
    ]:
        assert loss(model, batch).item() == pytest.approx(expected, rel=1e-5)
    assert losses.pgd(0.1, p=2)(model, batch).item() == pytest.approx(worst(0.1, 2), rel=0.02)
    assert worst(0.025) < losses.fast(0.1)(model, batch) < worst(0.1)


def test_static_loss_looks_its_examples_up_by_row(binary):
    model, batch, worst = binary
    shuffled = batch._replace(index=torch.arange(30).flip(0))
    assert losses.static(batch.x.flip(0))(model, shuffled).item() == pytest.approx(worst(0))


def test_trades_divergence_runs_from_clean_to_adversarial():
    clean, attacked = torch.tensor([[0.5, 0.5]]).log(), torch.tensor([[0.875, 0.125]]).log()
    assert losses.kl_divergence(clean, attacked).item() == pytest.approx(math.log(16 / 7) / 2)


@pytest.mark.parametrize("logits", [[120.0, 0], [0, -math.inf]])
def test_trades_gradient_is_finite_when_a_probability_underflows(logits):
    clean = torch.tensor([logits], requires_grad=True)
    divergence = losses.kl_divergence(clean, torch.zeros(1, 2))
    divergence.backward()
    assert divergence.item() == pytest.approx(math.log(2))
    assert clean.grad.abs().max() < 1e-30


def test_trades_has_the_value_and_gradient_of_its_formula(linear):
    model, x, y = linear([[2.0], [0.0]], [-1, 0]), torch.full((8, 1), 0.5), torch.zeros(8).long()
    seen = []
    model.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].detach()))
    found = losses.trades(0.25, beta=3)(model, Batch(x, y, torch.arange(8), 1.0))
    assert torch.allclose((seen[-1] - x).abs(), torch.tensor(0.25))
    q, p = model(seen[-1]).softmax(dim=1), model(x).softmax(dim=1)
    expected = -p[:, 0].log().mean() + 3 * (p * (p / q).log()).sum(dim=1).mean()
    assert torch.isclose(found, expected)
    gradients = [torch.autograd.grad(value, model[1].weight)[0] for value in (found, expected)]
    assert torch.allclose(*gradients, atol=1e-6)


def test_inner_attack_leaves_batch_statistics_and_gradients_alone(binary):
    model, batch, _ = binary
    model = nn.Sequential(nn.BatchNorm1d(6), model).train()
    losses.pgd(0.1)(model, batch)
    assert model[0].num_batches_tracked == 1
    assert model[0].training
    assert all(weight.grad is None for weight in model.parameters())


@pytest.mark.parametrize("name", LOSSES)
def test_every_loss_teaches_a_model(images, name):
    assert accuracy_after_training(images, name, "cpu") > 0.5


@pytest.mark.gpu
@pytest.mark.parametrize("name", LOSSES)
def test_every_loss_teaches_a_model_on_the_gpu(images, name, gpu):
    assert accuracy_after_training(images, name, gpu) > 0.5


def accuracy_after_training(images, name, device):
    model, rows = models.mlp((64,), seed=0), images.take(512)
    training.fit(model, rows, epochs=4, loss=LOSSES[name], batch_size=16, device=device)
    return (model(rows.x).argmax(dim=1) == rows.y).float().mean()


@pytest.mark.parametrize("name", LOSSES)
def test_no_loss_reads_a_value_back_from_its_device(name):
    """Meta tensors hold no values, so anything that would make a GPU wait raises here."""
    x, y = torch.empty(4, 1, 28, 28, device="meta"), torch.empty(4, device="meta").long()
    assert LOSSES[name](models.cnn(2, 4).to("meta"), Batch(x, y, y, 0.7)).is_meta
