"""The errors that a user's mistake raises."""


class SymstatError(Exception):
    """A mistake in what was declared, asked or supplied. The message says what to change."""


class ParseError(SymstatError):
    """Text that cannot be read, or reads two ways."""


class ModelError(SymstatError):
    """A declaration that is not a family of probability laws."""


class DataError(SymstatError):
    """Data that cannot be read, or that the model cannot have produced."""
