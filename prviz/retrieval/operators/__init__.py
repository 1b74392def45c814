"""The kinds of A, and linear algebra that works with all of them."""
