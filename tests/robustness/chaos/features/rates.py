"""Other rates of ticks and snapshots, and the determinism check."""

from ..feature import Feature


class Rates(Feature):
    share = 0.6
    options = {  # noqa: RUF012
        "tick_rate": [30, 30, 20, None],
        "snapshot_rate": [None, None, 10],
        "interpolation_delay": [None, None, None, 0.2],
        "check_determinism": [None, None, None, None, True],
    }
