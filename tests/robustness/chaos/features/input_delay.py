"""Holding inputs back, so that rivals have them in time."""

import arcade_netsync as net

from ..feature import Feature


class InputDelay(Feature):
    share = 0.3
    options = {"input_delay": [0.1, 0.05, 0.2]}  # noqa: RUF012

    @staticmethod
    def is_available():
        return "input_delay" in net.Settings.__annotations__
