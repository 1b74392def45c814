"""What both topics share: argument checks, random streams, the memory budget, claims."""
