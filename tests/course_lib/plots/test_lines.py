import matplotlib.pyplot as plt
import pytest

from course_lib import plots


@pytest.mark.parametrize(("x", "whole"), [([1, 2, 3], True), ([1, 2.5, 3], False)])
def test_ticks_are_whole_numbers_only_if_the_positions_are(x, whole):
    plots.lines(x, {"loss": [3, 2, 1]})
    ticks = plt.gca().get_xticks()
    plt.close()
    assert (ticks % 1 == 0).all() == whole
