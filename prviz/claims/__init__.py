"""All that `prviz check` measures."""
