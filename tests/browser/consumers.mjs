// Real Kafka consumers, for the Live tab to watch.
import { once } from "node:events";

import kafkajs from "kafkajs";

/**
 * Runs `body(start)`, then disconnects every consumer that `start(clientId, [groupId])` made.
 * Each reads the topic `orders`. `start` resolves once it has joined.
 */
export async function withConsumers(server, body) {
  const started = [];
  const start = async (clientId, groupId = "checkout") => {
    const brokers = server.bootstrap.split(",");
    const kafka = new kafkajs.Kafka({ clientId, brokers, logLevel: kafkajs.logLevel.NOTHING });
    // With the defaults it would take seconds to hear of each rebalance.
    const consumer = kafka.consumer({ groupId, heartbeatInterval: 200, maxWaitTimeInMs: 200 });
    started.push(consumer);
    const joins = new EventTarget();
    const handle = {
      /** What KafkaJS itself says of its last join: `memberId`, `memberAssignment`… */
      joined: undefined,
      nextJoin: () => once(joins, "join", { signal: AbortSignal.timeout(30_000) }),
      commit: () => consumer.commitOffsets([{ topic: "orders", partition: 0, offset: "0" }]),
      stop: () => consumer.disconnect(),
    };
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      handle.joined = payload;
      joins.dispatchEvent(new Event("join"));
    });
    await consumer.connect();
    await consumer.subscribe({ topic: "orders" });
    await Promise.all([handle.nextJoin(), consumer.run({ eachMessage: async () => {} })]);
    return handle;
  };
  try {
    await body(start);
  } finally {
    await Promise.all(started.map((consumer) => consumer.disconnect()));
  }
}
