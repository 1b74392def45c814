"""Problems, starts, solvers and the one loop that drives them."""
