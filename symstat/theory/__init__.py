"""One file a theorem, each a function from a declaration to a Derivation."""
