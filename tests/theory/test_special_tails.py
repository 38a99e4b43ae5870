import numpy as np
import pytest
from scipy import stats

import symstat as ss

LAWS = [
    (("poisson",), (3,), stats.poisson(3)),
    (("poisson",), (900,), stats.poisson(900)),
    (("binomial",), (0.3, 7), stats.binom(7, 0.3)),
    (("student-t",), (1,), stats.t(1)),
    (("inverse-gaussian",), (2, 3), stats.invgauss(2 / 3, scale=3)),
    (("inverse-gaussian",), (1, 2000), stats.invgauss(1 / 2000, scale=2000)),
    (("z^(x-2) e^(-z)/(x-2)!", "x = 2, 3, ...", "z > 0"), (4,), stats.poisson(4, loc=2)),
    (("C(x-1, r-1) p^r (1-p)^(x-r)", "x = r, r+1, ...", "0<p<1", "r = 1, 2, ..."), (0.4, 3), stats.nbinom(3, 0.4, 3)),
    (
        ("(1 + ((x - m)/s)^2/v)^(-(v+1)/2)/(s sqrt(v) B(1/2, v/2))", "x real", "m real; s > 0; v > 0"),
        (1, 2, 3.5),
        stats.t(3.5, 1, 2),
    ),
]


@pytest.mark.parametrize(("declared", "values", "law"), LAWS)
def test_tails_close_and_agree_with_scipy(declared, values, law):
    model = ss.Model(*declared) if declared[1:] else ss.load(*declared)
    levels = np.array([1e-6, 0.01, 0.3, 0.8, 0.999])
    x = np.concatenate([law.ppf(levels), law.ppf(levels) + 0.5, [-1]])
    assert model.cdf().status == model.survival().status == "closed"
    assert model.cdf().numeric(*values, x) == pytest.approx(law.cdf(x), rel=1e-9)
    assert model.survival().numeric(*values, x) == pytest.approx(law.sf(x), rel=1e-9)
    assert model.quantile().numeric(*values, levels) == pytest.approx(law.ppf(levels), rel=1e-8)


def test_a_truncated_count():
    law = stats.poisson(2)
    assert ss.load("zero-truncated-poisson").survival().numeric(2, 3) == pytest.approx(law.sf(3) / law.sf(0))


def test_a_result_that_holds_an_integral_is_implicit():
    assert ss.Model("exp(-x^4 + a x^2)", "x real", "a", normalize=True).crlb().status == "implicit"
