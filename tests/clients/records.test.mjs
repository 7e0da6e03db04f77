import assert from "node:assert/strict";

import { CLIENTS } from "./harness/commands.mjs";
import { recordsOf } from "./harness/scene.mjs";
import { withAnyKafka } from "./harness/server.mjs";
import { together } from "./harness/together.mjs";

// Some clients send a batch as it is when compressing does not shorten it.
const PADDING = "-".repeat(500);
const WITH_EVERY_CODEC = ["java", "confluent-kafka", "franz-go", "sarama"];

together("records", withAnyKafka, [
  // The other two clients need further packages for anything but gzip.
  ["gzip is stored as sent, and read by other clients", compression("gzip", CLIENTS)],
  ...["snappy", "lz4", "zstd"].map((codec) => [
    `${codec} is stored as sent, and read by other clients`,
    compression(codec, WITH_EVERY_CODEC),
  ]),
  ["a topic is created on first use", firstUse],
]);

function compression(codec, clients) {
  return async (scene) => {
    await scene.createTopic();
    for (const client of clients) {
      const producer = scene.producer(client, codec);
      await scene.produce(producer, `-${client}${PADDING}`);
      await producer.finish();
    }
    const readers = clients.map((name) => scene.consumer(name, { group: scene.group + name }));
    for (const reader of readers) await scene.allRead([reader]);

    // A client may quietly give up a codec that the broker's API versions seem to rule out.
    // Only franz-go shows how a record's batch was compressed.
    for (const { value, codec: found } of recordsOf(readers[clients.indexOf("franz-go")])) {
      assert.equal(found, codec, `${value.replace(PADDING, "")} came as ${found}`);
    }
  };
}

async function firstUse(scene) {
  // By default franz-go does not ask for a topic to be created.
  for (const client of CLIENTS.filter((client) => client !== "franz-go")) {
    const producer = scene.producer(client);
    producer.write(`${scene.topic}-${client} key=first`);
    assert.deepEqual(await producer.finish(), ["0 0 first"]);
  }
}
