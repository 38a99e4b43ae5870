"""What every layer shares: declarations, domains, steps, notation, printing, errors and the time budget."""
