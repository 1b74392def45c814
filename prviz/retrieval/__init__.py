"""Phase retrieval: the problem, its starts and solvers, and the diagnosis of a run."""
