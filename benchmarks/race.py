"""Timing a job beside its peers."""

import os
import platform
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch


@dataclass
class Race:
    """Each contestant returns its result, which may differ from ours by `tolerance` at most.

    Attributes:
        target: The least ratio wanted against each of `peers`.
        context: Timed and compared too, but with no target.
        floors: Timed only, since they do not produce the result.
        summary: Turns a result into the figures to compare. It is no part of the job, so untimed.
    """

    job: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    tolerance: float
    target: float | None = None
    rounds: int = 3
    context: dict[str, Callable[[], Any]] | None = None
    floors: dict[str, Callable[[], Any]] | None = None
    summary: Callable[[Any], Any] = np.asarray

    def run(self, clock: Callable[[], float] = time.perf_counter) -> bool:
        """Print a row per contestant, and return whether all results agreed."""
        compared = self.peers | (self.context or {})
        everyone = {"ours": self.ours} | compared | (self.floors or {})
        seconds: dict[str, list[float]] = {name: [] for name in everyone}
        results = {}
        # Taking turns spreads any drift in the machine's speed over everyone.
        for _ in range(self.rounds):
            for name, contestant in everyone.items():
                result, took = timed(contestant, clock)
                seconds[name].append(took)
                if name == "ours" or name in compared:
                    results[name] = self.summary(result)
        median = {name: statistics.median(times) for name, times in seconds.items()}
        agreed = True
        for name in list(everyone)[1:]:
            ratio, note = median[name] / median["ours"], ""
            if name in compared:
                gap = np.abs(np.subtract(results[name], results["ours"], dtype=float)).max()
                agreed &= bool(gap <= self.tolerance)
                note = f"{gap:.2g}" + ("" if gap <= self.tolerance else " DISAGREE")
            target = ""
            if self.target and name in self.peers:
                target = f"{self.target:g}× {'met' if ratio >= self.target else 'MISSED'}"
            times = f"{median['ours']:.3g} | {median[name]:.3g}"
            print(
                f"| {self.job} | {name} | {times} | {ratio:.2f}× | {target} | {note} |", flush=True
            )
        return agreed


def timed(
    job: Callable[[], Any], clock: Callable[[], float] = time.perf_counter
) -> tuple[Any, float]:
    started = clock()
    result = job()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return result, clock() - started


def print_header(device: str = "") -> None:
    machine = device or f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, {torch.get_num_threads()} threads, torch {torch.__version__}\n")
    print("| Job | Beside | Ours (s) | Theirs (s) | Ratio | Target | Results differ by |")
    print("|---|---|---|---|---|---|---|", flush=True)
