"""Choose the cheapest arithmetic that gets a fit right."""

from symstat.core.errors import DataError
from symstat.linear.design import Design
from symstat.linear.doubles import ONE_PASS_INFLATION, solve_in_doubles
from symstat.linear.precise import solve_precisely
from symstat.linear.solution import Solution

MAX_EXACT_ROWS, MAX_EXACT_COLUMNS = 1_000, 25
# Operations on long decimals: the first is about a second's work, and the second about a minute's.
_CHEAP, _MOST = 4_000_000, 200_000_000
_TWO_PASS_INFLATION = 1e7


def solve(design: Design, exact: bool = False) -> Solution:
    size, width = len(design.rows), sum(block.width for block in design.blocks) + 1
    if exact:
        if size > MAX_EXACT_ROWS or len(design.names) > MAX_EXACT_COLUMNS:
            raise DataError(f"an exact fit takes at most {MAX_EXACT_ROWS} rows and {MAX_EXACT_COLUMNS} coefficients")
        return solve_precisely(design, fractions=True)
    work = width**2 * (width + design.groups.width)
    # On a few rows, every digit costs next to nothing.
    if size * width > 2_000 or work > 5_000:
        solution = solve_in_doubles(design, most_inflation=ONE_PASS_INFLATION if work < _CHEAP else _TWO_PASS_INFLATION)
        if solution is not None:
            return solution
    if work > _MOST:
        raise DataError(
            f"these {width - 1} columns are too nearly dependent for double precision, and too many for more digits. "
            "Centre the covariates that enter interactions, or drop the redundant terms"
        )
    return solve_precisely(design)
