import pytest
import sympy as sp

import symstat as ss
from symstat.core.symbols import Covariate, Observed, Squared
from symstat.language.declare import declare
from symstat.language.read import read_ranges


def shown(ranges):
    def one(r):
        ends = f"{'[' if r.low_closed else '('}{r.low}, {r.high}{']' if r.high_closed else ')'}"
        return f"{r.symbol} {ends}" + (f" by {r.step}" if r.discrete else "")

    return "; ".join(map(one, ranges))


def support(text, variables="x"):
    model = declare("1", text, known=["theta > 0", "m = 1, 2, ..."], variables=variables)
    return " | ".join(shown(piece.region) for piece in model.pieces)


SUPPORTS = {
    "x (0, oo)": [
        "x > 0",
        "0 < x",
        "x ∈ (0, ∞)",
        "0<x<inf",
        "x in R+",
        r"x \in \mathbb{R}^{+}",
        "x positive",
        "(0, oo)",
    ],
    "x (-oo, oo)": ["x real", "x ∈ ℝ", r"-\infty < x < +\infty", "R", "real", "x", "x is a real number", "|x| < oo"],
    "x [0, 1]": ["x in [0, 1]", "0 ≤ x ≤ 1", "x >= 0 and x <= 1", "x>=0, x<=1", ["x >= 0", "x <= 1"], "[0,1]"],
    "x (0, 1)": ["x in ]0, 1[", "0 < x < 1, x < 5", "|2x - 1| < 1"],
    "x (0, theta)": ["theta > x > 0", "0 < x/theta < 1", "0 < X < θ"],
    "x (-theta, theta)": ["|x| < theta", "abs(x) < theta", "x^2 < theta^2"],
    "x (theta - 1/2, theta + 1/2)": ["|x - theta| < 0.5"],
    "x (-oo, -1) | x (1, oo)": ["|x| > 1", "x < -1 or x > 1", "x in (-oo, -1) ∪ (1, oo)"],
    "x [0, oo) by 1": [
        "x = 0, 1, ...",
        "x=0,1,2,…",
        "x = 0, 1, 2...",
        r"x \in \{0, 1, \ldots\}",
        "x in N_0",
        "0, 1, ...",
        "x integer, x > -1/2",
        "x = 0, 1, ..., oo",
        "x = 0, 1, . . . .",
    ],
    "x [1, oo) by 1": ["x in Z+", "x positive integer", "x = 0, 1, ..., x != 0"],
    "x [0, m] by 1": [
        "x = 0, 1, ..., m",
        "x = 0..m",
        "x = m, m - 1, ..., 0",
        "x = 0, 1, ..., m - 1, m",
        "x in Z, 0 <= x < m + 1",
    ],
    "x [0, floor(2*theta)] by 1": ["x = 0, 1, ..., 2 theta"],
    "x [m, oo) by 1": ["x = m, m + 1, ..."],
    "x [0, oo) by 2": ["x = 0, 2, 4, ..."],
    "x (-oo, -1] by 1": ["x = -1, -2, ...", "x = ..., -2, -1"],
    "x (-oo, oo) by 1": ["x = ..., -1, 0, 1, ...", "x = 0, ±1, ±2, ...", "x integer"],
    "x [0, 1] by 1": ["x = 0, 1", "x in {1, 0}"],
    "x [-1, 1] by 2": ["x = ±1"],
    "x [-1, -1] by 1 | x [1, 1] by 1 | x [4, 4] by 1": ["x = -1, 1, 4"],
}


@pytest.mark.parametrize("text, expected", [(text, key) for key, texts in SUPPORTS.items() for text in texts])
def test_support(text, expected):
    assert support(text) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("0 < y < x < 1", "x (0, 1); y (0, x)"),
        ("0 < x < y < oo", "x (0, oo); y (x, oo)"),
        (["0 < y < 1", "0 < x < y"], "x (0, 1); y (x, 1)"),
        ("x, y > 0, x + y < 1", "x (0, 1); y (0, 1 - x)"),
        ("0 < x, y < 1", "x (0, 1); y (0, 1)"),
        ("x^2 + y^2 < 1", "x (-1, 1); y (-sqrt(1 - x**2), sqrt(1 - x**2))"),
        ("x, y = 0, 1, ...; x + y <= m", "x [0, m] by 1; y [0, m - x] by 1"),
        (["x = 0, 1, ..., y", "y = 0, 1, ..."], "x [0, oo) by 1; y [x, oo) by 1"),
    ],
)
def test_joint_support(text, expected):
    # The order of terms differs between versions of SymPy.
    assert support(text, "x, y").replace("-x + m", "m - x") == expected


@pytest.mark.parametrize(
    "texts, expected",
    [
        (["a", "a < b"], "a (-oo, oo); b (a, oo)"),
        ("0 < a < b", "a (0, oo); b (a, oo)"),
        (["a > 0", "b > 0", "a < b"], "a (0, oo); b (a, oo)"),
        ("a, b > 0", "a (0, oo); b (0, oo)"),
        ("a > 0, b > 0", "a (0, oo); b (0, oo)"),
        ("a > 0, b", "a (0, oo); b (-oo, oo)"),
        ("mu real, s > 0", "mu (-oo, oo); s (0, oo)"),
        ("0 < p, q < 1", "p (0, 1); q (0, 1)"),
        ("p, q in (0, 1]", "p (0, 1]; q (0, 1]"),
        ("p > 0; q > 0; p + q < 1", "p (0, 1); q (0, 1 - p)"),
        ("a > 0, b > 0, a b > 1", "a (0, oo); b (1/a, oo)"),
        ("-pi < mu < pi", "mu (-pi, pi)"),
        ("0 < pi < 1", "pi (0, 1)"),
        ("|rho| < 1", "rho (-1, 1)"),
        ("rho^2 < 1", "rho (-1, 1)"),
        ("σ² > 0", "sigma2 (0, oo)"),
        ("N = 1, 2, ..., 0 < p < 1", "N [1, oo) by 1; p (0, 1)"),
        (r"\theta_{1} \geq 0,\ \lambda > 0", "theta_1 [0, oo); lambda (0, oo)"),
    ],
)
def test_parameters(texts, expected):
    assert shown(read_ranges(texts, {})) == expected


def test_assumptions_are_the_strongest_that_hold():
    model = declare("a b c p q", "x >= b", ["a > 0", "b > a", "c > -1", "0 <= p < 1", "1 - p < q < 2"], "m = 0, 1, ...")
    symbols = model.names
    assert {name for name, s in symbols.items() if s.is_positive} == {"a", "b", "q", "x", "n"}
    assert {name for name, s in symbols.items() if s.is_nonnegative and not s.is_positive} == {"p", "m"}
    assert {name for name, s in symbols.items() if s.is_integer} == {"m", "n"}
    assert declare("1", "x = 1/2, 3/2, ...").x.is_integer is None
    mixed = declare({"x = 0": "1", "x = 1, 2, ...": "1"}).x
    assert (mixed.is_nonnegative, mixed.is_positive, mixed.is_integer) == (True, None, True)


def test_kinds_of_symbol():
    model = declare("y z / sigma", "y > 0", "sigma^2 > 0", variables="y", covariates="z > 0")
    (variance,), (z,) = model.params, model.covariates
    assert (type(model.x), type(z), type(variance), variance.name) == (Observed, Covariate, Squared, "sigma2")
    assert model.pieces[0].density == model.x * z / sp.sqrt(variance)


@pytest.mark.parametrize("known", ["sigma", "sigma2", "sigma^2", "σ²"])
def test_a_known_square_by_any_name(known):
    model = declare("mu sigma^2", "x > 0", ["mu", "sigma^2 > 0"], known)
    assert (shown(model.known_ranges), shown(model.param_ranges)) == ("sigma2 (0, oo)", "mu (-oo, oo)")


def test_a_known_parameter_bounds_the_others():
    model = declare("p q", "x > 0", ["0 < p < 1", "0 < q < 1 - p"], "q")
    assert shown((*model.known_ranges, *model.param_ranges)) == "q (0, 1); p (0, 1 - q)"


def test_a_known_value_is_put_in():
    model = declare("a + b", "x > a", ["a > 0", "b > a"], "a = 2")
    assert (model.known, shown(model.param_ranges), str(model.pieces[0].density)) == ((), "b (2, oo)", "b + 2")


def test_a_shared_end_goes_to_one_piece():
    model = declare({"0 <= x <= 1": "x", "1 <= x <= 2": "2 - x", "otherwise": 0})
    assert [shown(piece.region) for piece in model.pieces] == ["x [0, 1]", "x (1, 2]"]
    assert len(declare({"x = 0, 2, ...": "1", "x = 1, 3, ...": "2"}).pieces) == 2


def test_all_forms_of_a_piecewise_density_agree():
    x = sp.Symbol("x")
    forms = [
        declare(r"f(x) = \begin{cases} x, & 0<x<1 \\ 2-x & \text{if } 1 \le x<2, \\ 0 & \text{otherwise} \end{cases}"),
        declare(sp.Piecewise((x, (x > 0) & (x < 1)), (2 - x, (x >= 1) & (x < 2)), (0, True))),
        declare(sp.Piecewise((0, x <= 0), (x, x < 1), (2 - x, x < 2), (0, True))),
        declare({"x <= 0": 0, "0 < x < 1": "x", "1 <= x < 2": "2 - x"}),
        declare({"x < 1": "x", "x >= 1": "2 - x"}, "0 < x < 2"),
    ]
    assert all(form == declare({"0 < x < 1": "x", "1 <= x < 2": "2 - x"}) for form in forms)
    assert declare({0: "1/4", 1: 0.75}) == declare({"x = 0": "1/4", "x = 1": "3/4"})


@pytest.mark.parametrize(
    "text", ["f(x; a) = a x, 0 < x < 1", "a x for 0 < x < 1", "a x I(0 < x < 1)", "a x I_{(0, 1)}(x)"]
)
def test_a_support_inside_the_density(text):
    assert declare(text, params="a > 0") == declare("a x", "0 < x < 1", "a > 0")


@pytest.mark.parametrize("known", ["m", "m > 0"])
def test_the_end_of_a_list_is_a_whole_number(known):
    assert shown(declare("1", "x = 0, 1, ..., m", known=known).known_ranges) == "m [1, oo) by 1"


def test_the_sample_size():
    binomial = ("binomial(n, x) p^x (1-p)^(n-x)", "x = 0, 1, ..., n", "0 < p < 1", "n = 1, 2, ...")
    assert declare(*binomial).size.name == "N"
    assert declare(*binomial, sample_size=1).size == 1
    assert declare(*binomial, sample_size="k").size.name == "k"


@pytest.mark.parametrize(
    "arguments, message",
    [
        ({"support": None}, "needs a support"),
        ({"support": "t > 0"}, "name it in variables"),
        ({"support": "1 < x < 0"}, "is empty"),
        ({"support": "x > 0, a > 1"}, "go in params"),
        ({"support": "x = 1, 2, 4, ..."}, "equal steps"),
        ({"support": "x = 0, 2, ..., 5"}, "do not reach"),
        ({"density": "0,5 a"}, "decimal point"),
        ({"support": "x in N"}, "may start at 0 or at 1"),
        ({"support": "sin(x) > 0"}, "bounds on x"),
        ({"density": {"x >= 0": "a", "x > 1": "a"}, "support": None}, "overlap"),
        ({"density": {"x = 0": "a", "x = 0, 1, ...": "a"}, "support": None}, "overlap"),
        ({"density": {"x > 0": "a", "otherwise": "a"}, "support": None}, "write out the range"),
        ({"density": "a mean(x)"}, "one observation"),
        ({"density": "a n"}, "'n' is not declared"),
        ({"density": "a oo"}, "finite"),
        ({"support": "x > (a - 1) oo"}, "infinity can only"),
        ({"params": ["a > 0", "b > 0"]}, "parameter b is in neither"),
        ({"params": "0 < a < 1 - p"}, "'p' is not declared"),
        ({"params": "a > 1, a < 0"}, "cannot all hold"),
        ({"params": "a != 0"}, "only where the density is undefined"),
        ({"params": "a_1^2 > 0, a_12"}, "rename one"),
        ({"density": "a_2 x", "params": "a^2 > 0"}, "not declared"),
        ({"params": "a = 2"}, "put it in known"),
        ({"params": "a > x"}, "x is the observation"),
        ({"params": {"a": 1}}, "must be text"),
        ({"known": "a = -1"}, "cannot all hold"),
        ({"known": "seed > 0"}, "rename"),
        ({"density": "exp(-|x - a|/b)", "params": "a, b > 0"}, "two ways"),
        ({"sample_size": "a"}, "another name"),
        ({"sample_size": 0}, "positive whole number"),
        ({"variables": "x + 1"}, "different names"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(ss.SymstatError, match=message):
        declare(**{"density": "a x", "support": "x > 0", "params": "a > 0"} | arguments)
