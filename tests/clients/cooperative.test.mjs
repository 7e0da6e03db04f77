import assert from "node:assert/strict";
import { test } from "node:test";

import { PARTITIONS, withScene } from "./harness/scene.mjs";
import { withAnyKafka } from "./harness/server.mjs";

test("Java, librdkafka and franz-go share a cooperative-sticky group", () =>
  withAnyKafka((server) => withScene(server, growAndShrink)));

async function growAndShrink(scene) {
  await scene.createTopic();
  const producer = scene.producer("franz-go");
  const settle = async () => {
    assert.equal((await scene.settled()).protocol, "cooperative-sticky");
    const shares = await scene.shares(producer);
    assert.deepEqual(shares.flat().sort(), PARTITIONS, "each partition has one reader");
    await scene.allCommitted();
    return shares;
  };

  let shares = [];
  for (const client of ["java", "confluent-kafka", "franz-go"]) {
    scene.consumer(client, { options: ["cooperative"] });
    const before = shares;
    shares = await settle();
    before.forEach((share, member) => assertWithin(shares[member], share));
  }

  // Java came first and so leads. Another client has to assign in its place.
  await scene.close(scene.members[0]);
  (await settle()).forEach((share, member) => assertWithin(shares[member + 1], share));

  const consumers = scene.children.filter((child) => child !== producer);
  const readCount = consumers.flatMap(({ lines }) => lines).length;
  assert.equal(readCount, scene.sent.length, "no record is read twice");
}

function assertWithin(part, whole) {
  assert.ok(
    part.every((partition) => whole.includes(partition)),
    `not sticky: ${part} is not within ${whole}`,
  );
}
