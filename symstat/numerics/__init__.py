"""Numbers from SymPy expressions: evaluation, quadrature and sampling."""
