import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { recordsOf, withScene } from "./harness/scene.mjs";
import { Server, withServer } from "./harness/server.mjs";

const HEARTBEAT_INTERVAL_MS = 3000;

test("a stable group carries on over kill -9 without a rebalance", async (t) => {
  const dataDir = mkdtempSync(path.join(tmpdir(), "groupscope-"));
  const flags = ["--data-dir", dataDir];
  t.after(() => rmSync(dataDir, { recursive: true }));
  const first = await Server.start({ flags });
  try {
    await withScene(first, (scene) => restart(scene, first, flags));
  } finally {
    await first.child.kill();
  }
});

async function restart(scene, first, flags) {
  await scene.createTopic();
  // Java's producer is idempotent, so its sequence numbers have to outlive the server too.
  const producer = scene.producer("java");
  for (const client of ["java", "confluent-kafka", "franz-go"]) {
    scene.consumer(client, { options: ["cooperative"] });
  }
  await scene.settled();
  const shares = await scene.shares(producer);
  await scene.allCommitted();
  const before = await first.group(scene.group);

  await first.child.kill();
  await withServer({ port: first.port, flags }, async (second) => {
    assert.deepEqual(await scene.committed(), scene.ends());
    assert.deepEqual(await scene.shares(producer), shares);
    await scene.allCommitted();
    // Every member has found the coordinator by now. A refused heartbeat would make it rejoin.
    await sleep(2 * HEARTBEAT_INTERVAL_MS);
    assert.deepEqual(outline(await second.group(scene.group)), outline(before));
    assert.deepEqual(second.rebalances(scene.group), []);
    assert.equal(scene.members.flatMap(recordsOf).length, scene.sent.length, "each is read once");

    await scene.allRead([scene.consumer("franz-go", { group: "newcomer" })]);
  });
}

function outline({ state, generation, leader, members }) {
  const assignments = members.map(({ member_id, assignment }) => [member_id, assignment]);
  return { state, generation, leader, assignments: Object.fromEntries(assignments) };
}
