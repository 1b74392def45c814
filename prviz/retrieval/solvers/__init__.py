"""The solvers that rely on y = |Ax|²."""
