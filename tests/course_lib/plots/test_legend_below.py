import matplotlib.pyplot as plt

from course_lib import plots


def test_one_legend_names_each_curve_of_all_panels_once_and_lies_below_them():
    left, right = plots.panels(2)
    plots.lines([0, 1], {"shared": [0, 1], "left only": [1, 0]}, ax=left)
    plots.lines([0, 1], {"shared": [1, 1]}, levels={"right only": 0.5}, ax=right)
    plots.legend_below(left, right)
    figure = left.figure
    figure.draw_without_rendering()
    plt.close(figure)

    (legend,) = figure.legends
    assert [text.get_text() for text in legend.texts] == ["shared", "left only", "right only"]
    for ax in (left, right):
        assert ax.get_legend() is None
        assert legend.get_window_extent().y1 < ax.get_tightbbox().y0
