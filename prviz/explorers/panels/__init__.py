"""Panels that several explorers, or the paper's figures, share."""
