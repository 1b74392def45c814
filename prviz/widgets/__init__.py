"""The widgets that make a view live."""
