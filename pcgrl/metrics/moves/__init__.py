"""Games whose moves are rules in their file: the language, the machine that runs it, the solver, and its metrics."""
