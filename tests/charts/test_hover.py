"""What a curve's tooltip tells."""

import numpy as np
import pandas as pd
import pytest

from monitoring.charts.density import marks_table
from monitoring.charts.hover import hovered, told


@pytest.mark.parametrize("marked", [[], [0], [30, 31], [31, 57], [100]])
def test_the_strip_over_a_mark_tells_the_marked_value(marked):
    x = np.arange(101.0)
    marks = marks_table({f"mark {at}": at for at in marked}, 0, 100)
    strips = pd.DataFrame(hovered({}, {"marks": marks}, x, {"Square": x * x}, "x", ".0f").drawn["strips"])
    assert strips["left"].tolist() == [0, *strips["right"][:-1]]
    assert strips["right"].iloc[-1] == 100
    for at in marked:
        assert strips.query(f"left <= {at} <= right")["words"].tolist() == [f"x: {at}\nSquare: {at * at}"]


@pytest.mark.parametrize(
    ("value", "words"),
    [(123_456, "123,456"), (-np.inf, "−∞"), (-0.0, "0"), (-0.123456, "−0.1235"), (1e20, "1e+20")],
)
def test_a_count_keeps_every_digit(value, words):
    assert told(value, ",.4g") == words
