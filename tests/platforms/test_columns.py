"""`.ci/windows` runs this with NumPy 1, whose default integer has 32 bits there."""

import numpy as np
import pytest

from arcade_netsync._wire.columns import MAX_WIDTH, decode_columns, encode_columns


@pytest.mark.parametrize("bits", [31, 32, 33, MAX_WIDTH])
def test_wide_values_decode_whole(bits):
    top = (1 << bits) - 1
    columns = np.array([[0, top, top - 1, top // 3]], np.int64)
    [encoded] = encode_columns(columns, np.array([0], np.int64), np.array([4], np.int64))
    assert decode_columns(encoded, 1).tolist() == columns.tolist()
