"""Operations on lanes against numpy's."""

import numpy as np
import pytest

from seqbits_common.jit import lanes
from seqbits_common.jit.compiler import kernel


@kernel
def _combine(values, number, results):
    size = lanes.count(values)
    left, right = lanes.load(values, 0), lanes.load(values, size)
    lanes.store(results, 0, (left + right) * number - left)
    lanes.store(results, size, (left >> 3 ^ right | 5) & number)
    lanes.store(results, 2 * size, lanes.where(left < right, lanes.delayed(left, 2), number))
    return lanes.bits((left < number) | (left == right)), lanes.last(right)


@pytest.mark.parametrize("kind", [np.uint8, np.int16])
def test_operators_wrap_and_heed_the_sign_as_numpys_do(kind):
    values = np.frombuffer(np.random.default_rng(0).bytes(2 * lanes.BYTES), kind).reshape(2, -1)
    left, right = values
    results = np.empty((3, left.size), kind)
    bits, last = _combine(values, 99, results)
    assert results.tolist() == [
        ((left + right) * 99 - left).tolist(),
        ((left >> 3 ^ right | 5) & 99).tolist(),
        np.where(left < right, [0, 0, *left[:-2]], 99).tolist(),
    ]
    assert bits == sum(1 << int(lane) for lane in np.flatnonzero((left < 99) | (left == right)))
    assert last == right[-1]
