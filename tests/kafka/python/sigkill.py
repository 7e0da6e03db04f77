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

from confluent_kafka import Consumer, Producer
from confluent_kafka.admin import AdminClient, NewTopic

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


def work(topic, mode, process_ms, *pairs):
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
        if records and mode in ("sync", "async"):
            # Without a record to go by, an asynchronous commit may take in the next batch.
            consumer.commit(records[-1], asynchronous=mode == "async")


def start(client, topic, mode, process_ms, settings):
    command = [sys.executable, __file__]
    if client == "java":
        flags = ["-Xmx128m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dlog4j2.level=OFF"]
        class_path = os.environ["GROUPSCOPE_CLASS_PATH"]
        command = [os.environ["GROUPSCOPE_JAVA"], *flags, "-cp", class_path, "Worker"]
    pairs = [f"{key}={value}" for key, value in settings.items()]
    command += [topic, mode, str(process_ms), *pairs]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def follow(worker, last_line, linger_ms, counts):
    """Kills the worker some time after that line. Returns how long its first record took."""
    seen = {}
    for line in worker.stdout:
        word, _, offset = line.strip().partition(" ")
        seen.setdefault(word, time.monotonic())
        if word == "processed":
            counts[int(offset)] += 1
        if line.strip() == last_line:
            time.sleep(linger_ms / 1000)
            worker.kill()
    worker.wait()
    return round(1000 * (seen["began"] - seen["created"]))


def measure(case):
    client, protocol, mode, batch, process_ms, interval_ms, killed_in = case
    topic, cluster = uuid.uuid4().hex, {"bootstrap.servers": os.environ["GROUPSCOPE_KAFKA"]}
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
    counts = Counter()
    victim = start(client, topic, mode, process_ms, settings)
    first_record_ms = follow(victim, f"began {killed_in}", process_ms / 2, counts)
    successor = start("librdkafka", topic, mode, 0, settings | {"max.poll.records": 1})
    follow(successor, f"processed {RECORDS - 1}", 0, counts)
    return *case, first_record_ms, counts.total() - len(counts), RECORDS - len(counts)


def main():
    clients = [(it, way) for it in ("java", "librdkafka") for way in ("classic", "consumer")]
    print(HEADING)
    with ThreadPoolExecutor(4) as pool:
        for row in pool.map(measure, [client + plan for plan in PLANS for client in clients]):
            print(*row, flush=True)


if __name__ == "__main__":
    work(*sys.argv[1:]) if len(sys.argv) > 1 else main()
