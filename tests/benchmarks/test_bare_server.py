"""The GPU's commands run where nothing of Jupyter, nbgrader or the peers is installed."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ABSENT = [
    "IPython", "ipywidgets", "jupyter_client", "nbformat", "nbgrader", "typer", "rich",
    "psutil", "foolbox", "torchattacks", "torchmetrics", "mapie", "transformers", "timm",
]  # fmt: skip


def run_bare(module, *arguments):
    program = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({ABSENT}));"
        f"runpy.run_module({module!r}, run_name='__main__', alter_sys=True)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, *arguments],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_gpu_benchmark_runs_and_its_certificates_agree():
    rows = run_bare("benchmarks.gpu", "--rehearse").splitlines()
    assert sum("| plain loop |" in row for row in rows) == 6
    assert "Interval" in rows[-1]
    assert "DISAGREE" not in rows[-1]


def test_gpu_tests_run():
    assert " passed" in run_bare("pytest", "-m", "gpu", "tests/course_lib")
