"""Kills real consumers in the middle of a record, and counts what their successors repeat or miss.

It prints crates/sim/tests/sim/records/sigkill.txt. docs/records.md says how to run it.
"""

import os
import subprocess
import sys
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

RECORDS = 100
HEADING = (
    "client protocol commit batch process_ms interval_ms killed_in first_record_ms duplicates lost"
)
# The commit mode, batch size, time for a record, auto.commit.interval.ms and the record to die in.
PLANS = [
    ("auto", 10, 300, 4500, 35),
    ("auto", 10, 300, 4500, 27),
    ("auto", 10, 300, 500, 37),
    ("auto", 1, 3000, 500, 2),
    ("sync", 10, 300, 5000, 26),
    ("async", 10, 300, 5000, 24),
    ("before", 10, 300, 5000, 23),
]


def work(topic: str, mode: str, process_ms: str, *pairs: str) -> None:
    """The librdkafka twin of Worker.java."""
    settings = dict(pair.split("=") for pair in pairs)
    batch = int(settings.pop("max.poll.records"))
    consumer = Consumer(settings)
    print("created", flush=True)
    consumer.subscribe([topic])
    while True:
        records = consumer.consume(batch, 30)
        if records and mode == "before":
            consumer.commit(asynchronous=False)
        for record in records:
            print("began", record.offset(), flush=True)
            time.sleep(int(process_ms) / 1000)
            print("processed", record.offset(), flush=True)
        if records and mode == "sync":
            consumer.commit(message=records[-1], asynchronous=False)
        if records and mode == "async":
            # Without a record to go by, an asynchronous commit may take in the next batch.
            consumer.commit(message=records[-1], asynchronous=True)


def start(
    client: str, topic: str, mode: str, process_ms: int, settings: dict[str, Any]
) -> subprocess.Popen[str]:
    command = [sys.executable, __file__]
    if client == "java":
        flags = ["-Xmx128m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dlog4j2.level=OFF"]
        class_path = os.environ["GROUPSCOPE_CLASS_PATH"]
        command = [os.environ["GROUPSCOPE_JAVA"], *flags, "-cp", class_path, "Worker"]
    pairs = [f"{key}={value}" for key, value in settings.items()]
    command += [topic, mode, str(process_ms), *pairs]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def follow(
    worker: subprocess.Popen[str], last_line: str, linger_ms: float, counts: Counter[int]
) -> int:
    """Kills the worker some time after that line. Returns how long its first record took."""
    seen: dict[str, float] = {}
    for line in worker.stdout or ():
        word, _, offset = line.strip().partition(" ")
        seen.setdefault(word, time.monotonic())
        if word == "processed":
            counts[int(offset)] += 1
        if line.strip() == last_line:
            time.sleep(linger_ms / 1000)
            worker.kill()
    worker.wait()
    return round(1000 * (seen["began"] - seen["created"]))


def measure(case: tuple[str, str, str, int, int, int, int]) -> tuple[str | int, ...]:
    client, protocol, mode, batch, process_ms, interval_ms, killed_in = case
    topic = uuid.uuid4().hex
    cluster: dict[str, Any] = {"bootstrap.servers": os.environ["GROUPSCOPE_KAFKA"]}
    admin = AdminClient(cluster)
    admin.create_topics([NewTopic(topic, 1, 1)])[topic].result()
    producer = Producer(cluster)
    for _ in range(RECORDS):
        producer.produce(topic, b"record")
    producer.flush()
    settings = cluster | {
        "group.id": topic,
        "group.protocol": protocol,
        "auto.offset.reset": "earliest",
        "enable.auto.commit": str(mode == "auto").lower(),
        "auto.commit.interval.ms": interval_ms,
        "max.poll.records": batch,
    }
    if protocol == "classic":
        settings["session.timeout.ms"] = 6000
    counts: Counter[int] = Counter()
    victim = start(client, topic, mode, process_ms, settings)
    first_record_ms = follow(victim, f"began {killed_in}", process_ms / 2, counts)
    successor = start("librdkafka", topic, mode, 0, settings | {"max.poll.records": 1})
    follow(successor, f"processed {RECORDS - 1}", 0, counts)
    return *case, first_record_ms, counts.total() - len(counts), RECORDS - len(counts)


def main() -> None:
    clients = [(it, way) for it in ("java", "librdkafka") for way in ("classic", "consumer")]
    print(HEADING)
    with ThreadPoolExecutor(4) as pool:
        for row in pool.map(measure, [client + plan for plan in PLANS for client in clients]):
            print(*row, flush=True)


if __name__ == "__main__":
    work(*sys.argv[1:]) if len(sys.argv) > 1 else main()
