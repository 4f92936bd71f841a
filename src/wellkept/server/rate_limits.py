"""Limits on how often a client may ask. Each node counts for itself."""

import math
import time

from wellkept.model.errors import Unavailable

MAX_KEYS = 10_000


class RateLimited(Unavailable):
    def __init__(self, seconds: float) -> None:
        self.seconds = math.ceil(seconds)
        super().__init__(f"there have been too many requests. Try again in {self.seconds} s.")


class Buckets:
    """A token bucket for each key. It is used from the event loop alone, so it needs no lock."""

    def __init__(self, per_second: float, burst: float) -> None:
        self._per_second = per_second
        self._burst = burst
        self._levels: dict[int, tuple[float, float]] = {}

    def __contains__(self, key: str) -> bool:
        return hash(key) in self._levels

    def take(self, key: str) -> None:
        """Take a token from a key's bucket, or raise `RateLimited` if it has none."""
        now = time.monotonic()
        level, then = self._levels.pop(hash(key), (self._burst, now))
        level = min(self._burst, level + (now - then) * self._per_second)
        self._levels[hash(key)] = (level - 1 if level >= 1 else level, now)
        if len(self._levels) > MAX_KEYS:
            del self._levels[next(iter(self._levels))]
        if level < 1:
            raise RateLimited((1 - level) / self._per_second)
