"""Write prviz/theory/sobol.txt: ``python -m benchmarks.make_sobol``.

The package runs without SciPy, so it keeps the few Sobol points from which all others follow.
"""

from pathlib import Path

import numpy as np
from scipy.stats import qmc

from prviz.theory import particles

HEADER = """Scrambled Sobol points, in 14-bit fixed point. Written by benchmarks/make_sobol.py.
A row is one coordinate: the first point, then the 14 numbers whose XORs with it give the rest."""

if __name__ == "__main__":
    bits = particles.SOBOL_BITS
    sobol = qmc.Sobol(particles.MOST_DIRECTIONS + 1, rng=np.random.default_rng(0))
    points = (sobol.random_base2(bits) * 2**bits).astype(int)
    table = np.vstack([points[0], points[2 ** np.arange(bits)] ^ points[0]]).T
    np.savetxt(Path(particles.__file__).with_name("sobol.txt"), table, "%d", header=HEADER)
