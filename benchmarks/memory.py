"""`python -m benchmarks.memory`: working memory at the usual number of images and at ten times it.

Working memory is the peak resident size during the call, less what was resident before it. The
inputs are therefore left out, and the result is counted.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor

import psutil

from course_lib import attacks, certify, data, training, zoo

JOBS: dict[str, tuple[int, Callable[..., object]]] = {
    "PGD accuracy": (
        2000,
        lambda model, x, y: attacks.robust_accuracy(model, x, y, 0.1, attack=attacks.pgd, steps=3),
    ),
    "Interval certificates": (
        2000,
        lambda model, x, y: certify.certified(model, x, y, 0.1, method="interval"),
    ),
    "Polytope certificates": (
        100,
        lambda model, x, y: certify.certified(model, x, y, 0.1, method="polytope"),
    ),
    "Smoothing votes": (200, lambda model, x, y: certify.votes(model, x, 0.5, samples=20)),
    "One epoch": (
        2000,
        lambda model, x, y: training.fit(model, (x, y), epochs=1, device="cpu", progress=False),
    ),
}


def working_megabytes(job: str, count: int) -> float:
    model, test = zoo.load("pgd"), data.load()
    x, y = test.x.repeat(2, 1, 1, 1)[:count], test.y.repeat(2)[:count]
    JOBS[job][1](model, x[:2], y[:2])  # Lazy imports are no working memory.
    process, finished = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not finished.wait(0.002):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    try:
        JOBS[job][1](model, x, y)
    finally:
        finished.set()
    return (max(sizes) - sizes[0]) / 2**20


if __name__ == "__main__":
    print("| Job | Images | MiB | MiB at ten times as many |\n|---|---|---|---|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # A fresh process per figure.
        for job, (count, _) in JOBS.items():
            usual, large = pool.map(working_megabytes, [job] * 2, [count, 10 * count])
            print(f"| {job} | {count:,} | {usual:.0f} | {large:.0f} |", flush=True)
