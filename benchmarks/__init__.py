"""Every published timing. Run ``python -m benchmarks``."""
