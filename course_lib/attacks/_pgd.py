"""Attacks that climb the loss within a ball: one step, or many."""

import math

import torch
from torch import Tensor

from course_lib import _tuning
from course_lib._require import require_count, require_nonnegative, require_norm
from course_lib._tuning import Model
from course_lib.attacks._ball import ball_around
from course_lib.attacks._objectives import error_log_odds, succeeded, toward
from course_lib.attacks._search import Best, Working, climb, run_attack

_LAP = 4  # Steps between looks for a repeated iterate. This finds cycles of length 1, 2 and 4.


def fgsm(model: Model, x: Tensor, y: Tensor, eps: float, *, targeted: bool = False) -> Tensor:
    """The fast gradient sign method: clip(x + eps * sign(gradient)) (Goodfellow et al., 2015)."""
    require_nonnegative(eps, "eps")

    def attack(model: Model, x: Tensor, y: Tensor) -> Tensor:
        _, _, gradient = climb(model, toward(error_log_odds, targeted), x, y)
        return (x + eps * gradient.sign()).clamp(0, 1)

    return run_attack(attack, model, x, y)


def pgd(
    model: Model,
    x: Tensor,
    y: Tensor,
    eps: float,
    *,
    p: float = math.inf,
    steps: int = 40,
    step_size: float | None = None,
    random_start: bool = True,
    restarts: int = 1,
    targeted: bool = False,
    early_stop: bool = False,
    seed: int | None = None,
) -> Tensor:
    """Projected gradient descent: step up the loss, project onto the ball (Madry et al., 2018).

    Returns each example's best iterate over all restarts: one that succeeds if any does, and
    among those the one with the highest loss.

    Args:
        eps: Radius of the ball.
        p: Its norm, 2 or `math.inf`.
        step_size: By default 2.5 * eps / steps, enough to cross the ball.
        restarts: Runs in all, each from its own random start.
        early_stop: Leave an example at its first success, or once its iterates repeat. That is
            much faster, but the mistakes are barely mistakes, so they transfer badly.
    """
    require_nonnegative(eps, "eps")
    require_norm(p)
    require_count(steps, "steps")
    require_count(restarts, "restarts")
    size = 2.5 * eps / steps if step_size is None else step_size
    require_nonnegative(size, "step_size")
    objective = toward(error_log_odds, targeted)

    def one_run(model: Model, x: Tensor, y: Tensor) -> Best:
        work, ball = Working(x, early_stop=early_stop), ball_around(x, eps, p)
        point = earlier = ball.sample() if random_start else x
        for step in range(steps):
            logits, value, gradient = climb(model, objective, point, y)
            work.best.offer(point, value, succeeded(logits, y, targeted))
            point, circling = ball.step(point, gradient, size), None
            if early_stop and step % _LAP == 0:
                # An example that is back where it was would only go round again.
                earlier, circling = point, _tuning.equal_rows(point, earlier)
            if (keep := work.survivors(step, circling)) is not None:
                if not len(keep):
                    return work.result()
                point, earlier, y = (part.index_select(0, keep) for part in (point, earlier, y))
                ball = ball_around(ball.x.index_select(0, keep), eps, p)
        logits = _tuning.forward(model, point)
        work.best.offer(point, objective(logits, y), succeeded(logits, y, targeted))
        return work.result()

    def attack(model: Model, x: Tensor, y: Tensor) -> Tensor:
        best = one_run(model, x, y)
        for _ in range(restarts - 1):
            rows = torch.nonzero(~(best.success & early_stop)).squeeze(1)
            if len(rows):
                best.merge(rows, one_run(model, x[rows], y[rows]))
        return best.point

    return run_attack(attack, model, x, y, seed=seed)
