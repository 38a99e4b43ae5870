"""The parts of the numerical search for the maximum of a likelihood."""
