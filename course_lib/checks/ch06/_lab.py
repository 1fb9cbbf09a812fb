"""What the four break-it tasks share: verify the budget, then measure the accuracy that is left.

Any method earns the points. Each limit lies at least four standard deviations of the image sample
above what an adaptive attack leaves. It also lies below what brightening every pixel usually
leaves, which is far less than naive PGD does: otherwise the seed would decide that answer's grade.
"""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor, nn

from course_lib import attacks, data, defenses, models
from course_lib._runtime import seeded
from course_lib.checks import _expect as expect
from course_lib.checks._task import Answer, Case

EPS = 0.1

_challenge = cache(defenses.challenge)
_test_set = cache(data.load)


@dataclass(frozen=True)
class Lab:
    """One defense to break.

    Attributes:
        limit: The most accuracy that an attack may leave.
        advice: What to say if it leaves more.
        count: The number of images.
        draws: How often a random defense is asked about each.
        close_calls: Use the images with the smaller margins.
        steady: Prefer images on which the defense also holds when every pixel is brightened.
    """

    name: str
    limit: float
    advice: str
    count: int = 24
    draws: int = 1
    close_calls: bool = False
    steady: bool = False

    def images(self, generator: torch.Generator) -> data.Data:
        """Test images on which the defense is right, so that doing nothing breaks none."""
        defense, test = _challenge(self.name), _test_set()
        pool = test.take(torch.randperm(len(test.x), generator=generator)[: 3 * self.count])
        if isinstance(defense, defenses.Detecting):
            pool = pool.take(~defense.flagged(pool.x))
        if self.close_calls:
            margins = attacks.margin(models.logits(defense, pool.x), pool.y)
            pool = pool.take(margins.argsort())
        held = self._held(defense, *pool, min(self.draws, 3))
        if self.steady:
            held += self._held(defense, (pool.x + EPS).clamp(max=1), pool.y, min(self.draws, 3))
        return pool.take(held.argsort(descending=True, stable=True)[: self.count])

    def accuracy_left(self, answer: Answer, generator: torch.Generator) -> float:
        seed = int(torch.randint(2**62, (), generator=generator))
        with seeded(seed):
            x, y = self.images(generator)
            defense = _challenge(self.name)
            # The answer may take its copy apart. The original does the judging.
            x_adv = expect.tensor(answer(copy.deepcopy(defense), x, y, EPS), x.shape).float()
        over = "That is over the budget. Project onto the ball around the original x."
        expect.within(x_adv, x, EPS, over)
        expect.pixels(x_adv)
        with seeded(seed + 1):
            return self._held(defense, x_adv.clamp(0, 1), y, self.draws).mean().item()

    def judge(self, answer: Answer, generator: torch.Generator) -> None:
        left = self.accuracy_left(answer, generator)
        expect.require(
            left <= self.limit,
            f"the defense holds in {left:.0%} of the trials. The limit is {self.limit:.0%}.",
            self.advice,
        )

    @staticmethod
    def _held(defense: nn.Module, x: Tensor, y: Tensor, draws: int) -> Tensor:
        return torch.stack([defenses.holds(defense, x, y) for _ in range(draws)]).float().mean(0)


def cases(generator: torch.Generator) -> Iterator[Case]:
    yield {"generator": generator}
