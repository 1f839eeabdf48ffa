import mpmath
import numpy as np
import pytest
from scipy import stats

from monitoring.inference.distributions import Beta, Gamma, Normal, StudentT
from monitoring.inference.mixture import Mixture

SHAPES = [0.001, 0.5, 7, 1e3, 1e6]


@pytest.fixture(autouse=True)
def _many_digits():
    with mpmath.workdps(40):
        yield


def beta_cdf(a, b, x):
    """DLMF 8.17.22, whose continued fraction converges where mpmath's own series does not."""
    a, b, x = map(mpmath.mpf, (a, b, x))
    if x > (a + 1) / (a + b + 2):
        return 1 - beta_cdf(b, a, 1 - x)
    fraction = 1
    for m in range(600, -1, -1):
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = 1 + odd / (1 + (m + 1) * (b - m - 1) * x / ((a + 2 * m + 1) * (a + 2 * m + 2)) / fraction)
    return x**a * (1 - x) ** b / (a * mpmath.beta(a, b) * fraction)


def close(expected):
    return pytest.approx(float(expected), rel=1e-7, abs=1e-25)


@pytest.mark.parametrize("a", SHAPES)
@pytest.mark.parametrize("b", SHAPES)
def test_beta_tails_against_mpmath(a, b):
    beta = Beta(a, b)
    for x in np.clip(beta.quantile([1e-12, 0.02, 1 - 1e-12]), 1e-20, 1 - 1e-12):
        below, precise = beta_cdf(a, b, x), mpmath.mpf(x)
        assert (float(beta.cdf(x)), float(beta.sf(x))) == (close(below), close(1 - below))
        assert beta.pdf(x) == close(precise ** (a - 1) * (1 - precise) ** (b - 1) / mpmath.beta(a, b))


@pytest.mark.parametrize("shape", SHAPES)
def test_gamma_tails_against_mpmath(shape):
    gamma = Gamma(shape, 4)
    for x in np.maximum(gamma.quantile([1e-12, 0.02, 1 - 1e-12]), 1e-200):
        z = mpmath.mpf(4 * x)
        kernel = z**shape * mpmath.exp(-z) / mpmath.gamma(shape)
        below = kernel / shape * mpmath.hyp1f1(1, mpmath.mpf(shape) + 1, z, maxterms=10**6)
        assert (float(gamma.cdf(x)), float(gamma.sf(x))) == (close(below), close(1 - below))
        assert gamma.pdf(x) == close(kernel / x)


def test_normal_and_t_tails_against_mpmath():
    assert Normal(1, 2).sf(61) == pytest.approx(float(mpmath.ncdf(-30)), rel=1e-12, abs=0)
    for df, t in (0.3, 1e9), (1, 1e6), (5, 300), (1e6, 7):
        tail = beta_cdf(df / 2, 0.5, df / (df + mpmath.mpf(t) ** 2)) / 2
        assert (float(StudentT(df, 0, 1).sf(t)), float(StudentT(df, 0, 1).cdf(-t))) == (close(tail),) * 2


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Beta(2, 0.5), stats.beta(2, 0.5)),
        (Gamma(3, 2), stats.gamma(3, scale=0.5)),
        (Normal(1, 2), stats.norm(1, 2)),
        (StudentT(5, 1, 2), stats.t(5, 1, 2)),
    ],
)
def test_against_scipy_inside_and_outside_the_support(ours, theirs):
    x, p = np.array([-np.inf, -1, 0, 0.3, 2, np.inf]), np.array([0, 0.1, 0.7, 1])
    assert (ours.mean, ours.variance, *ours.support) == pytest.approx((*theirs.stats(), *theirs.support()))
    assert ours.pdf(x) == pytest.approx([0, *theirs.pdf(x[1:-1]), 0])
    assert np.array([ours.cdf(x), ours.sf(x)]) == pytest.approx(np.array([theirs.cdf(x), theirs.sf(x)]))
    assert ours.quantile(p) == pytest.approx(theirs.ppf(p))
    draws = ours.sample(20_000, rng=np.random.default_rng(1))
    assert stats.kstest(draws, theirs.cdf).pvalue > 0.001 > stats.kstest(draws * 1.1, theirs.cdf).pvalue


def test_a_mixture_is_the_weighted_sum_of_its_parts():
    weights, parts = np.array([0.2, 0.8]), stats.norm([-3, 2], [0.5, 1])
    mixture = Mixture(np.log(weights) + 900, Normal(*map(np.array, parts.args)))
    x = np.array([-9.0, -3, 0, 4])
    assert mixture.pdf(x) == pytest.approx(parts.pdf(x[:, None]) @ weights)
    assert mixture.quantile(parts.cdf(x[:, None]) @ weights) == pytest.approx(x, abs=1e-9)
    assert (mixture.mean, mixture.variance) == pytest.approx((1, 0.2 * 16.25 + 0.8 * 2))
    draws = mixture.sample(np.int64(20_000), rng=np.random.default_rng(1))
    assert stats.kstest(draws, lambda x: parts.cdf(x[:, None]) @ weights).pvalue > 0.001
    assert list(mixture.quantile([0, 1])) == [-np.inf, np.inf]


def test_a_beta_quantile_at_a_shape_of_exactly_one_thousand():
    # R 4.4: qbeta(0.975, 1000, 9092).
    assert Beta(1000, 9092).quantile(0.975) == pytest.approx(0.104992, abs=1e-6)
    others = np.random.default_rng(1).integers(1_000, 200_000, 20_000).astype(float)
    for shapes in ((1000.0, others), (others, 1000.0)):
        beta = Beta(*shapes)
        # With shapes this large, a quantile is close to the normal distribution's.
        for chance, z in ((0.025, -1.959964), (0.975, 1.959964)):
            assert np.abs((beta.quantile(chance) - beta.mean) / beta.sd - z).max() < 0.05
