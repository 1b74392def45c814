"""The `Objective` protocol, the one loop that runs any solver on it, and the general solvers."""
