"""Independent random streams from one seed."""

import zlib

import numpy as np

from prviz.base.arguments import whole_number

Seed = int | np.random.Generator | None


def stream(seed: Seed, purpose: str) -> np.random.Generator:
    """Return the generator that `seed` gives for `purpose`; None draws fresh entropy.

    Streams for different purposes are independent, so a start never echoes the signal even when
    both come from the same seed. Share links rely on this mapping: do not change it.
    A NumPy `Generator` is asked for a new seed at each call, so it moves on as it is used.
    """
    if isinstance(seed, np.random.Generator):
        seed = int(seed.integers(2**63))
    entropy = None if seed is None else whole_number("seed", seed, least=0)
    sequence = np.random.SeedSequence(entropy, spawn_key=(zlib.crc32(purpose.encode()),))
    return np.random.Generator(np.random.SFC64(sequence))
