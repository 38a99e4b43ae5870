"""The limits on what is read, far above real use. Text past one is refused before any work is done on it."""

LONGEST_TEXT = 20_000  # characters
DEEPEST_NESTING = 30  # brackets, powers and functions inside one another
DEEPEST_CONSTANT = 6  # functions of a number, whose sign SymPy finds ever more slowly
MOST_NAMES = 100
MOST_PIECES = 200
LONGEST_NUMBER = 300  # digits, and the power of ten, of a number as it is written
MOST_DIGITS = 3_000  # of a number that the text computes
LARGEST_CONSTANT = 1_000  # under a factorial or another function that grows as fast
LARGEST_ORDER = 200  # in polygamma, zeta, the incomplete gamma functions and their like
READING_SECONDS = 10  # for a whole declaration, whatever else makes it slow
LARGEST_EXPONENT = 10_000  # and the largest number beside a symbol in an exponent or such a function
LARGEST_ABBREVIATION = 500  # names, numbers and operations, once the abbreviations within it are written out
