"""The Derivation, and what can be done with one."""
