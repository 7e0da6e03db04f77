"""The line protocol, which docs/development.md describes."""

import sys
import threading
from collections.abc import Callable, Iterator


def run(produce: Callable[..., None], consume: Callable[..., None]) -> None:
    {"produce": produce, "consume": consume}[sys.argv[1]](*sys.argv[2:])


def sends() -> Iterator[tuple[str, list[list[bytes]]]]:
    """Yields the topic and the key-value pairs of each line."""
    for line in sys.stdin:
        topic, *words = line.split()
        yield topic, [word.encode().split(b"=") for word in words]


def watch_input() -> Callable[[], bool]:
    """Returns a test of whether the input is still open."""
    reader = threading.Thread(target=sys.stdin.read, daemon=True)
    reader.start()
    return reader.is_alive


def report(partition: int | None, offset: int | None, value: bytes | None) -> None:
    print(partition, offset, (value or b"").decode(), flush=True)
