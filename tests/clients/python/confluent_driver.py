"""Drives confluent-kafka, which wraps librdkafka."""

import sys

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer

import protocol


def produce(bootstrap: str, compression: str | None = None) -> None:
    settings = {"bootstrap.servers": bootstrap}
    if compression:
        settings["compression.type"] = compression
    producer = Producer(settings)
    for topic, pairs in protocol.sends():
        for key, value in pairs:
            producer.produce(topic, key=key, value=value, on_delivery=delivered)
        producer.flush()


def delivered(error: KafkaError | None, message: Message) -> None:
    if error:
        raise KafkaException(error)
    protocol.report(message.partition(), message.offset(), message.value())


def consume(bootstrap: str, topic: str, group: str, mode: str | None = None) -> None:
    settings = {"bootstrap.servers": bootstrap, "group.id": group, "auto.offset.reset": "earliest"}
    if mode == "kip-848":
        settings["group.protocol"] = "consumer"
    elif mode == "cooperative":
        settings["partition.assignment.strategy"] = "cooperative-sticky"
    consumer = Consumer(settings)
    consumer.subscribe([topic])
    is_input_open = protocol.watch_input()
    while is_input_open():
        message = consumer.poll(0.5)
        if message is None:
            continue
        if message.error():
            # librdkafka hands over errors from which it recovers by itself.
            print(message.error(), file=sys.stderr)
        else:
            protocol.report(message.partition(), message.offset(), message.value())
    consumer.close()


protocol.run(produce, consume)
