import math
from copy import deepcopy

import pytest
import scipy.stats
import torch
from torch import nn
from torch.distributions import Normal, kl_divergence

from course_lib import bayes, models, training

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


def test_certain_members_that_disagree_give_log_two_all_epistemic():
    parts = bayes.decompose(torch.tensor([[[1.0, 0.0, 0.0]], [[0.0, 1.0, 0.0]]]))
    assert [part.item() for part in parts] == pytest.approx([math.log(2), 0, math.log(2)])


def test_decomposition_agrees_with_scipy():
    probs = (3 * torch.randn(4, 7, 5, dtype=torch.float64)).softmax(dim=2)
    mean = probs.mean(dim=0)
    total, aleatoric, epistemic = (part.numpy() for part in bayes.decompose(probs))
    assert total == pytest.approx(scipy.stats.entropy(mean, axis=1))
    assert aleatoric == pytest.approx(scipy.stats.entropy(probs, axis=2).mean(axis=0))
    assert epistemic == pytest.approx(scipy.stats.entropy(probs, mean[None], axis=2).mean(axis=0))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("scale", [0.1, 5, 200])
def test_identical_members_have_no_epistemic_part_and_never_a_negative_one(dtype, scale):
    probs = (scale * torch.randn(500, 10)).softmax(dim=1).to(dtype).expand(7, -1, -1)
    parts = bayes.decompose(probs)
    assert all((part >= 0).all() for part in parts)
    assert parts.epistemic.max() < 1e-12


@pytest.mark.parametrize(
    ("probs", "cause"),
    [
        (torch.full((3, 2), 0.5), "members, N, K"),
        (torch.ones(0, 3, 2), "members, N, K"),
        (torch.ones(2, 3, 2), "softmax"),
        (torch.ones(2, 3, 2).half(), "softmax"),
        (torch.full((2, 3, 2), math.nan), "NaN"),
        ([[[0.5, 0.5]]], "as_tensor"),
    ],
)
def test_decompose_names_what_is_wrong_with_its_input(probs, cause):
    with pytest.raises(ValueError, match=cause):
        bayes.decompose(probs)


def test_ensemble_probs_are_each_members_softmax_in_evaluation_mode():
    members = [models.mlp((6,), inputs=4, outputs=3, dropout=0.5) for _ in range(2)]
    x = torch.rand(5, 4)
    probs = bayes.ensemble_probs(nn.ModuleList(members), x)
    assert all(member.training for member in members)
    assert torch.equal(probs, torch.stack([member.eval()(x).softmax(dim=1) for member in members]))


@pytest.mark.parametrize(
    "members", [[], [nn.Linear(4, 2), nn.Linear(4, 3)], nn.Sequential(nn.Linear(4, 2))]
)
def test_ensemble_probs_refuses_what_is_no_ensemble(members):
    with pytest.raises(ValueError, match="member"):
        bayes.ensemble_probs(members, torch.rand(5, 4))


@pytest.mark.parametrize("device", DEVICES)
def test_mc_dropout_draws_each_mask_as_often_as_the_rate_says(device):
    # Logits are (0, 0) or (4/3, 0). Hoeffding: off by 0.03 in 20,000 draws has chance under 1e-15.
    x = torch.tensor([[1.0, 0.0]], device=device).expand(200, 2)
    first = bayes.mc_dropout(nn.Dropout(0.25), x, passes=100)[..., 0]
    dropped = first == 0.5
    assert dropped.float().mean().item() == pytest.approx(0.25, abs=0.03)
    assert torch.allclose(first[~dropped], torch.tensor(4 / 3, device=device).sigmoid())


@pytest.mark.parametrize(
    ("kind", "shape"),
    [
        (nn.Dropout, (6,)),
        (nn.Dropout1d, (6, 2)),
        (nn.Dropout2d, (6, 2, 2)),
        (nn.Dropout3d, (6, 2, 2, 2)),
        (nn.AlphaDropout, (6,)),
        (nn.FeatureAlphaDropout, (6, 2, 2)),
    ],
)
def test_mc_dropout_switches_on_every_kind_of_dropout_however_nested(kind, shape):
    model = nn.Sequential(nn.Sequential(kind(0.5)), nn.Flatten()).eval()
    probs = bayes.mc_dropout(model, torch.rand(3, *shape), passes=20)
    assert probs.shape == (20, 3, math.prod(shape))
    assert (probs.std(dim=0) > 1e-4).all()


def test_mc_dropout_reaches_the_dropout_of_a_transformer_layer():
    layer = nn.TransformerEncoderLayer(4, 2, 8, dropout=0.5, batch_first=True)
    probs = bayes.mc_dropout(nn.Sequential(layer, nn.Flatten()).eval(), torch.rand(3, 2, 4))
    assert probs.std(dim=0).mean() > 1e-3
    assert torch.backends.mha.get_fastpath_enabled()


def test_mc_dropout_uses_running_statistics_and_leaves_model_and_input_as_found():
    model = nn.Sequential(nn.Dropout(1e-12, inplace=True), nn.BatchNorm1d(4), nn.Linear(4, 3))
    model[0].eval()
    x, before = torch.rand(8, 4), deepcopy(model)
    probs = bayes.mc_dropout(model, x, passes=2)
    assert [m.training for m in model.modules()] == [m.training for m in before.modules()]
    torch.testing.assert_close(model.state_dict(), before.state_dict(), rtol=0, atol=0)
    assert torch.allclose(probs[1], before.eval()(x).softmax(dim=1))
    assert not probs.requires_grad

    ones = torch.ones(8, 4)
    bayes.mc_dropout(nn.Dropout(0.5, inplace=True), ones)
    assert (ones == 1).all()


def test_mc_dropout_restores_modes_when_the_model_fails():
    model = models.mlp((3,), inputs=4, dropout=0.5).eval()
    with pytest.raises(RuntimeError):
        bayes.mc_dropout(model, torch.rand(2, 5))
    assert not any(module.training for module in model.modules())


def test_mc_dropout_chunks_a_large_batch_and_keeps_its_order():
    model, x, sizes = models.mlp((4,), dropout=1e-12), torch.rand(900, 784), []
    expected = models.logits(model, x).softmax(dim=1)
    model.register_forward_pre_hook(lambda _, args: sizes.append(len(args[0])))
    assert torch.allclose(bayes.mc_dropout(model, x, passes=2)[1], expected, atol=1e-6)
    assert max(sizes) < 900


@pytest.mark.parametrize("model", [nn.Linear(4, 2), nn.Dropout(0.0)])
def test_mc_dropout_refuses_a_model_without_dropout(model):
    with pytest.raises(ValueError, match="no dropout"):
        bayes.mc_dropout(model, torch.rand(2, 4))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("sample", "model"),
    [(bayes.mc_dropout, nn.Dropout(0.5)), (bayes.variational_probs, bayes.BayesianLinear(4, 4))],
)
def test_seed_repeats_the_samples_and_spares_the_global_generator(sample, model, device):
    model, x = deepcopy(model).to(device), torch.rand(9, 4, device=device)
    state = torch.get_rng_state()
    with torch.inference_mode():
        first = sample(model, x, seed=1)
    assert torch.equal(first, sample(model, x, seed=1))
    assert torch.equal(state, torch.get_rng_state())
    assert not torch.equal(first, sample(model, x, seed=2))
    assert not torch.equal(sample(model, x), sample(model, x))
    assert sample(model, x[:0], passes=3).shape == (3, 0, 4)
    with pytest.raises(ValueError, match="passes"):
        sample(model, x, passes=0)


def test_layer_kl_agrees_with_torch_distributions():
    layer = bayes.BayesianLinear(3, 2, prior_std=0.7, initial_std=0.2)
    assert torch.allclose(layer.std, torch.tensor(0.2))
    nn.init.normal_(layer.rho)
    expected = kl_divergence(Normal(layer.mean, layer.std), Normal(0.0, 0.7)).sum()
    assert torch.allclose(layer.kl(), expected)


def test_one_draw_of_weights_serves_every_chunk():
    x = torch.rand(1, 784).expand(300, -1)
    probs = bayes.variational_probs(bayes.BayesianLinear(784, 3), x, passes=4)
    assert torch.allclose(probs[:, 0], probs[:, -1], atol=1e-5)
    assert not torch.allclose(probs[0], probs[1], atol=1e-3)


def test_bayes_by_backprop_finds_the_exact_posterior_where_that_is_a_product():
    # With centered inputs, slope and bias are independent Gaussians under the true posterior.
    x = torch.linspace(-1, 1, 8)[:, None]
    y = 2 * x[:, 0] - 1
    layer = bayes.BayesianLinear(1, 1, initial_std=0.3)

    def nll(model, batch):
        return (model(batch.x)[:, 0] - batch.y).square().mean() / 2

    loss = bayes.elbo_loss(8, nll=nll)
    training.fit(layer, (x, y), epochs=1500, batch_size=8, lr=0.02, loss=loss, progress=False)
    precision = torch.tensor([1 + x.square().sum(), 1 + 8])
    mean = torch.stack([x[:, 0] @ y, y.sum()]) / precision
    assert torch.allclose(layer.mean[0], mean, atol=0.12)
    assert torch.allclose(layer.std[0], precision.rsqrt(), rtol=0.2)


def test_elbo_loss_weights_the_kl_of_all_layers():
    model = nn.Sequential(bayes.BayesianLinear(2, 3), nn.ReLU(), bayes.BayesianLinear(3, 2))
    loss = bayes.elbo_loss(50, nll=lambda model, batch: 7.0, kl_weight=0.1)
    assert torch.allclose(loss(model, None), 7 + (model[0].kl() + model[2].kl()) / 500)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: bayes.variational_probs(nn.Linear(2, 2), torch.rand(1, 2)), "no BayesianLinear"),
        (lambda: bayes.elbo_loss(5)(nn.Linear(2, 2), None), "no BayesianLinear"),
        (lambda: bayes.elbo_loss(0), "examples"),
        (lambda: bayes.BayesianLinear(2, 2, prior_std=0), "prior_std"),
        (lambda: bayes.mc_dropout(torch.sigmoid, torch.rand(1, 2)), "nn.Module"),
    ],
)
def test_bad_settings_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
