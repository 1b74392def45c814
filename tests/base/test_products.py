import itertools

import numpy as np
import pytest

from prviz.base.products import times_without_blas


@pytest.mark.parametrize("unit", [1, 1 + 2j])
@pytest.mark.parametrize("order", "CF")
def test_a_browser_multiplies_as_matmul_does(unit, order):
    rng = np.random.default_rng(0)
    for shapes in itertools.product([(7,), (3, 7), (1, 7)], [(7,), (7, 4), (7, 1)]):
        left, right = (np.array(unit * rng.normal(size=shape), order=order) for shape in shapes)
        np.testing.assert_allclose(times_without_blas(left, right), left @ right, strict=True)
