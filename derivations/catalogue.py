"""The catalogue, one line a model."""

import symstat as ss
from symstat.catalog.lookup import entries


def table() -> ss.Document:
    rows = []
    for entry in entries():
        model = ss.load(entry.key)
        declared = model.declaration
        densities = tuple(piece.density for piece in declared.pieces)
        supports = tuple(r for piece in declared.pieces for r in piece.region)
        ranges = declared.param_ranges + declared.known_ranges
        moments = ["numerical" if d.status == "implicit" else d for d in (model.mean(), model.variance())]
        rows.append([entry.key, densities, supports, ranges, *moments])
    notes = ss.Document("The catalogue").prose("""
        Each mean and variance is derived from the density beside it. Where a density has several pieces, they and
        their ranges are listed in the same order. *None* means that the moment does not exist.
    """)
    return notes.table(rows, ["Model", "Density", "Support", "Parameters", "Mean", "Variance"])
