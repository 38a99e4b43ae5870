"""Text to SymPy, by a grammar. Users' text is parsed and never run."""
