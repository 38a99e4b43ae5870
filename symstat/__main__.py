"""`python -m symstat`."""

from symstat.cli.main import main

main()
