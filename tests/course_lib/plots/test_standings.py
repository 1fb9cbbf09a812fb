import matplotlib
import matplotlib.pyplot as plt
import pytest
import torch

from course_lib.plots import standings


@pytest.fixture(autouse=True)
def _close_figures():
    matplotlib.use("Agg")
    yield
    plt.close("all")


def test_each_name_stands_at_its_own_point_inside_the_axes():
    points = {"plain": (0.9, 0.0), "robust": (torch.tensor(0.75), 0.5)}
    standings.named_accuracies(points)
    ax = plt.gca()
    assert {text.get_text(): text.xy for text in ax.texts} == points
    left, right = ax.get_xlim()
    assert left < 0.75 < 0.9 < right


def test_a_name_moves_left_where_it_would_cover_another_point():
    standings.named_accuracies({"a": (0.80, 0.7), "b": (0.81, 0.7), "c": (0.9, 0.7)})
    assert [text.get_ha() for text in plt.gca().texts] == ["right", "left", "left"]


def test_only_the_misclassified_and_unflagged_corner_is_shaded():
    cloud = torch.tensor([-4.0, 4.0]), torch.tensor([-3.0, 7.0])
    standings.evasion({"images": cloud}, torch.tensor(2.0))
    (shaded,) = plt.gca().collections[-1].get_paths()
    corners = [(-1, 1), (1, 1), (-1, 3), (1, 3)]
    assert shaded.contains_points(corners).tolist() == [True, False, False, False]
