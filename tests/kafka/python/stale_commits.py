"""Grows a cooperative librdkafka group that commits each record from 1 to 3 members, then stops one.

It prints each callback and refused commit. docs/field-cases.md says how to run it.
The argument is the topic's partition count. Set DEBUG=cgrp for the client's own log.
"""

import os
import sys
import threading
import time
import uuid
from collections.abc import Callable
from typing import Any

from confluent_kafka import Consumer, KafkaException, Producer, TopicPartition, libversion
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

PARTITIONS = int(sys.argv[1])
BROKER: dict[str, Any] = {"bootstrap.servers": os.environ["GROUPSCOPE_KAFKA"]}
NAME = f"stale-{uuid.uuid4()}"
STARTED = time.monotonic()
stopped: set[str] = set()


def tell(who: str, what: str) -> None:
    print(f"{time.monotonic() - STARTED:7.3f} {who} {what}\n", end="", flush=True)


def produce() -> None:
    producer = Producer(BROKER)
    while "producer" not in stopped:
        for partition in range(PARTITIONS):
            producer.produce(NAME, b"", partition=partition)
        producer.poll(0)
        time.sleep(PARTITIONS / 60)
    producer.flush()


def consume(who: str) -> None:
    def callback(verb: str) -> Callable[[object, list[TopicPartition]], None]:
        return lambda _, partitions: tell(who, f"{verb} {[it.partition for it in partitions]}")

    settings = {
        "group.id": NAME,
        "client.id": who,
        "partition.assignment.strategy": "cooperative-sticky",
        "enable.auto.commit": False,
    }
    if "DEBUG" in os.environ:
        settings["debug"] = os.environ["DEBUG"]
    consumer = Consumer(BROKER | settings)
    consumer.subscribe(
        [NAME],
        on_assign=callback("assigned"),
        on_revoke=callback("revoked"),
        on_lost=callback("lost"),
    )
    while who not in stopped:
        if (record := consumer.poll(0.1)) is None:
            continue
        time.sleep(0.01)
        try:
            consumer.commit(message=record, asynchronous=False)
        except KafkaException as refusal:
            tell(who, f"commit {refusal.args[0].name()}")
    consumer.close()


admin = AdminClient(BROKER)
admin.create_topics([NewTopic(NAME, PARTITIONS, 1)])[NAME].result()
tell("librdkafka", libversion()[0])
threading.Thread(target=produce).start()
for who in "abc":
    tell(who, "starts")
    threading.Thread(target=consume, args=[who]).start()
    time.sleep(20)
tell("c", "stops")
stopped.add("c")
time.sleep(30)
tell("all", "stop")
stopped.update(["a", "b", "producer"])
