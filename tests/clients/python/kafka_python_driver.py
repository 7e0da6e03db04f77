"""Drives kafka-python."""

import logging

from kafka import KafkaConsumer, KafkaProducer  # type: ignore[import-untyped]

import protocol


def produce(bootstrap: str, compression: str | None = None) -> None:
    producer = KafkaProducer(bootstrap_servers=bootstrap.split(","), compression_type=compression)
    for topic, pairs in protocol.sends():
        sent = [(value, producer.send(topic, key=key, value=value)) for key, value in pairs]
        for value, future in sent:
            place = future.get()
            protocol.report(place.partition, place.offset, value)
    producer.close()


def consume(bootstrap: str, topic: str, group: str) -> None:
    consumer = KafkaConsumer(
        topic, bootstrap_servers=bootstrap.split(","), group_id=group, auto_offset_reset="earliest"
    )
    is_input_open = protocol.watch_input()
    while is_input_open():
        for records in consumer.poll(timeout_ms=500).values():
            for record in records:
                protocol.report(record.partition, record.offset, record.value)
    consumer.close()


logging.basicConfig(level=logging.INFO)
protocol.run(produce, consume)
