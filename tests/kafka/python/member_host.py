"""Runs confluent-kafka consumers. The line protocol is in crates/fidelity/tests/members/real.rs."""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Callable

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition, cimpl

abandoned: list[Consumer] = []
closing: set[str] = set()
resumes: dict[str, threading.Semaphore] = {}
stalls: dict[str, float] = {}
new_topics: dict[str, list[str]] = {}
output = threading.Lock()


def main() -> None:
    for line in sys.stdin:
        command, name, *rest = line.split()
        if command == "start":
            settings = dict(pair.split("=") for pair in rest[1:])
            resumes[name] = threading.Semaphore(0)
            threading.Thread(target=consume, args=(name, rest[0].split(","), settings)).start()
        elif command == "check":
            check(name, dict(pair.split("=") for pair in rest[1:]))
        elif command == "stall":
            stalls[name] = int(rest[0]) / 1000
        elif command == "subscribe":
            new_topics[name] = rest[0].split(",")
        elif command == "close":
            closing.add(name)
        elif command == "resume":
            resumes[name].release()
        elif command == "defaults":
            report_defaults(name)
        else:
            raise ValueError(f"unknown command: {line}")
    # A consumer that is still open would hold up an ordinary exit.
    os._exit(0)


def consume(name: str, topics: list[str], settings: dict[str, str]) -> None:
    def callback(kind: str) -> Callable[[Consumer, list[TopicPartition]], None]:
        def wait_in_callback(_: Consumer, listed: list[TopicPartition]) -> None:
            report(name, kind, *(f"{p.topic}:{p.partition}" for p in listed))
            resumes[name].acquire()

        return wait_in_callback

    consumer = Consumer({"log_level": 0, **settings})
    new_topics[name] = topics
    while name not in closing:
        if name in new_topics:
            consumer.subscribe(
                new_topics.pop(name),
                on_assign=callback("assigned"),
                on_revoke=callback("revoked"),
                on_lost=callback("lost"),
            )
        message = consumer.poll(0.1)
        if message is None:
            continue
        error = message.error()
        if error is None:
            time.sleep(stalls.pop(name, 0))
            report(name, "read", f"{message.topic()}:{message.partition()}", message.offset())
        elif error.fatal() or error.code() == KafkaError._FATAL:
            report(name, "failed", cause(error), error.str())
            # Closing one that was fenced can spin for ever, once its proxy has gone.
            abandoned.append(consumer)
            report(name, "closed")
            return
        else:
            report(name, "warned", error.str())
    consumer.close()
    report(name, "closed")


def check(name: str, settings: dict[str, str]) -> None:
    try:
        Consumer({**settings, "log_level": 0}).close()
    except KafkaException as error:
        report(name, "failed", -1, error)
    report(name, "closed")


def cause(error: KafkaError) -> int:
    """A fatal error has a code of its own, and quotes the broker's."""
    quoted = (code for code in range(1, 129) if error.str().endswith(KafkaError(code).str()))
    return next(quoted, error.code())


def report_defaults(name: str) -> None:
    """The binding has no call for this, so ask the librdkafka that it is linked to."""
    library = ctypes.CDLL(cimpl.__file__)
    for kind in ("conf", "topic_conf"):
        new, dump = library[f"rd_kafka_{kind}_new"], library[f"rd_kafka_{kind}_dump"]
        new.restype = ctypes.c_void_p
        dump.restype = ctypes.POINTER(ctypes.c_char_p)
        count = ctypes.c_size_t()
        words = dump(ctypes.c_void_p(new()), ctypes.byref(count))
        for index in range(0, count.value, 2):
            report(name, "default", words[index].decode(), (words[index + 1] or b"").decode())
    report(name, "closed")


def report(name: str, *words: object) -> None:
    with output:
        print("member", name, *words, flush=True)


main()
