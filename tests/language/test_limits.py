import random

import pytest

import symstat as ss
from symstat.core.declaration import Declaration
from symstat.language.declare import declare

TOO_BIG = [
    "9^9^9^9",
    "(10^6)!",
    "((9!)!)!",
    "gamma(10^9)",
    "gamma(x + 10^9)",
    "binomial(10^9, 10^8)",
    "(1+x)^(10^9)",
    "((1+x)^5000)^5000",
    "(10^200 x)^5000",
    "2^(x + 10^9)",
    "12^0.123456789123",
    "exp(10^9 log(2))",
    "exp(x + 10^9 log(2))",
    "exp(exp(exp(100)))",
    "pi^pi^pi^pi^pi",
    "rf(x, 9999)",
    "erf(1 - " * 20 + "2" + ")" * 20,
    "1e999999999",
    "9" * 5000,
    "9^999 " * 50,
    "(" * 5000 + "x" + ")" * 5000,
    "(" * 10_000 + "x" + ")" * 10_000,
    "x^" * 5000 + "x",
    "log " * 4000 + "x",
    r"\sum" * 4000 + " x",
    "I(" + "not " * 4000 + "x > 1)",
]


@pytest.mark.parametrize("text", TOO_BIG, ids=lambda text: text[:24])
def test_text_past_a_limit_is_refused(text):
    with pytest.raises(ss.ParseError, match=r"limit|at most"):
        declare(text, "x > 0")


def test_real_use_is_within_the_limits():
    assert declare("binomial(5000, x) p^x (1-p)^(5000-x)", "x = 0, 1, ..., 5000", "0 < p < 1").discrete
    assert not declare("exp(-(x - 1e9)^2 / 2e-12) x^99 / 100!", "x real").discrete


def test_too_many_pieces_or_names():
    with pytest.raises(ss.ModelError, match="200"):
        declare("1", "x = " + ", ".join(str(k * k) for k in range(300)))
    with pytest.raises(ss.ModelError, match="at most 100 names"):
        declare("1", "x > 0", known=[f"c{k}" for k in range(300)])


WORDS = r"""x x x a a b theta 0 1 2 0.5 oo pi e + - * / ^ ^ ( ( ) ) [ ] { } | , , ! _ ' < <= > = != ... in and or not
real integer exp log gamma beta sqrt min max sum I R Z N ± ² ₁ √ \frac \binom \sqrt \left( \right) \{ \} \bar \sum
\text{ for I_0 psi zeta \begin{cases} \end{cases} \\ & ; x[1] floor sigma^2""".split()
SEEDS = {
    "density": ["a x ^ ( a - 1 ) * exp ( - b x ) / gamma ( a )", r"\frac { a } { b } e ^ { - | x | } I ( x > 1 )"],
    "support": ["0 < x <= a", "x = 0 , 1 , ... , 9", "x in ( 0 , oo )", "| x - a | < b", "x in { 0 , 1 } or x > 2"],
    "params": ["a > 0 , b > a", "0 < a , b < 1", "a real ; b = 1 , 2 , ...", "a , b > 0 , a + b < 1"],
}


def mutated(text, rng):
    words = text.split()
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(words) + 1)
        words[at : at + rng.randint(0, 1)] = rng.choices(WORDS, k=rng.randint(0, 2))
    return rng.choice((" ", " ", "")).join(words)


def fuzzed(rng):
    arguments = {key: rng.choice(texts) for key, texts in SEEDS.items()}
    key = rng.choice(list(SEEDS))
    return arguments | {key: mutated(arguments[key], rng)}


def test_any_text_gives_a_model_or_a_clear_error():
    rng = random.Random(1)
    outcomes = []
    for _ in range(1000):
        try:
            outcomes.append(type(declare(**fuzzed(rng))))
        except ss.SymstatError as error:
            outcomes.append(type(error))
    assert all(outcomes.count(kind) >= 10 for kind in (Declaration, ss.ParseError, ss.ModelError))
