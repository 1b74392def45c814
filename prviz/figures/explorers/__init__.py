"""One module for each explorer. A module here needs only to define `VIEW`."""
