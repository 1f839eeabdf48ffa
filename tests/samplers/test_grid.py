import numpy as np
import pytest

from monitoring.inference.distributions import Beta, Gamma
from monitoring.samplers.grid import grid_posterior


def test_masses_are_the_standardised_heights_at_any_scale():
    posterior = grid_posterior(lambda x: np.log(x) - 9000, [0, 1, 2, 3])
    assert posterior.masses == pytest.approx([0, 1 / 6, 2 / 6, 3 / 6])


def test_uneven_points_give_the_same_posterior():
    assert grid_posterior(Gamma(3, 2).logpdf, np.geomspace(1e-4, 40, 500)).mean == pytest.approx(
        1.5, rel=1e-8
    )


@pytest.mark.parametrize(
    ("density", "points", "message"),
    [
        (Beta(0.5, 2), [0, 0.5, 1], "infinite at 0"),
        (Beta(2, 2), [0, 1], "zero at every point"),
        (Beta(2, 2), [0.5], "at least 2"),
        (Beta(2, 2), [0.5, 0.2], "rise"),
    ],
)
def test_a_grid_that_cannot_work_is_refused(density, points, message):
    with pytest.raises(ValueError, match=message):
        grid_posterior(density.logpdf, points)
