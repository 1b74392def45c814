"""What makes a view live, with no widgets, threads or I/O."""
