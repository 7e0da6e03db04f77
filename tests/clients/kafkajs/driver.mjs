// Drives KafkaJS. The line protocol is in docs/development.md.
import { once } from "node:events";
import { createInterface } from "node:readline";

import kafkajs from "kafkajs";

const [role, bootstrap, ...rest] = process.argv.slice(2);
// Its log goes through `console`, and standard output is the protocol's.
globalThis.console = new console.Console(process.stderr);
const kafka = new kafkajs.Kafka({ brokers: bootstrap.split(",") });
await { produce, consume }[role](...rest);

async function produce(codec) {
  const compression = codec && kafkajs.CompressionTypes[codec.toUpperCase()];
  const producer = kafka.producer();
  await producer.connect();
  for await (const line of createInterface(process.stdin)) {
    const [topic, ...words] = line.split(" ");
    // One at a time, because a reply does not say which record went to which partition.
    for (const [key, value] of words.map((word) => word.split("="))) {
      const [place] = await producer.send({ topic, compression, messages: [{ key, value }] });
      report(place.partition, place.baseOffset, value);
    }
  }
  await producer.disconnect();
}

async function consume(topic, groupId) {
  const endOfInput = once(process.stdin.resume(), "end");
  const consumer = kafka.consumer({ groupId });
  consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || process.exit(1));
  await consumer.connect();
  await consumer.subscribe({ topic, fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ partition, message }) => report(partition, message.offset, message.value),
  });
  await endOfInput;
  await consumer.disconnect();
}

function report(partition, offset, value) {
  process.stdout.write(`${partition} ${offset} ${value}\n`);
}
