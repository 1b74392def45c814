"""`prviz site`: the course as static files, with Python running in the reader's browser."""
