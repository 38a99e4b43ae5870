import random

import numpy as np
import pytest

from symstat.linear import digits


@pytest.mark.parametrize("bits", [1, 19, 20, 21, 53, 54, 60, 200])
def test_digits_agree_with_python_integers(bits):
    rng = random.Random(bits)
    edges = [0, 2**bits, 2**bits - 1, -(2**bits), 1 - 2**bits]
    a, b = (np.array(rng.sample([*edges, *(rng.getrandbits(bits) for _ in edges)], 10), dtype=object) for _ in "ab")
    left, right = digits.of_integers(a), digits.of_integers(b)
    assert digits.to_integers(digits.multiply(digits.add(left, right), right)).tolist() == ((a + b) * b).tolist()
    assert digits.sums_of_products([left], [right, left]).tolist() == [[a @ b, a @ a]]
    assert digits.totals(np.arange(10) % 2, left, 2).tolist() == [a[::2].sum(), a[1::2].sum()]


def test_a_long_column_of_the_largest_digits_adds_exactly():
    column = digits.of_integers(np.full(20_001, 2**60 - 1))
    assert digits.sums_of_products([column], [column])[0, 0] == 20_001 * (2**60 - 1) ** 2


def test_doubles_from_the_least_to_the_large():
    values = [5e-324, -0.1, 1e99]
    expected = [top * 2**1074 // bottom for top, bottom in map(float.as_integer_ratio, values)]
    assert digits.to_integers(digits.of_doubles(np.array(values), -1074)).tolist() == expected
