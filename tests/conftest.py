import os

# A busy machine must not turn a closed result into an undecided one. Tests of the budget set their own.
os.environ.setdefault("SYMSTAT_BUDGET", "30")
