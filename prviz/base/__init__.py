"""What every package may use, such as argument checks, random streams and the memory budget."""
