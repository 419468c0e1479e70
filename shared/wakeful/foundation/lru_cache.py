"""An in-memory cache for async results that never change, such as the contents of a commit."""

from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")


class LruCache(Generic[Key, Value]):
    """Evicts the least recently used value. `functools.lru_cache` does not work on coroutines."""

    def __init__(self, size: int = 1024) -> None:
        self._size = size
        self._values: dict[Key, Value] = {}

    def __contains__(self, key: Key) -> bool:
        return key in self._values

    def put(self, key: Key, value: Value) -> Value:
        self._values.pop(key, None)
        self._values[key] = value
        if len(self._values) > self._size:
            del self._values[next(iter(self._values))]
        return value

    async def get(self, key: Key, find: Callable[[], Awaitable[Value]]) -> Value:
        """Return the cached value, or else await `find()` and cache its result."""
        return self.put(key, self._values[key] if key in self._values else await find())
