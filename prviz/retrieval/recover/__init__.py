"""`recover`: the best method that we have, for people who just want the answer."""
