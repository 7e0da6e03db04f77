import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { CLIENTS, FLAGS, settle } from "./harness/kip-848.mjs";
import { recordsOf, withScene } from "./harness/scene.mjs";
import { Server, withServer } from "./harness/server.mjs";

const HEARTBEAT_INTERVAL_MS = 3000;

test("over kill -9", { concurrency: true }, (t) =>
  Promise.all([
    t.test("a stable group carries on without a rebalance", () => withDataDir([], restart)),
    t.test("a group of both protocols keeps its epochs", () => withDataDir(FLAGS, restartKip848)),
  ]),
);

async function withDataDir(settings, body) {
  const dataDir = mkdtempSync(path.join(tmpdir(), "groupscope-"));
  const flags = [...settings, "--data-dir", dataDir];
  let first;
  try {
    first = await Server.start({ flags });
    await withScene(first, (scene) => body(scene, first, flags));
  } finally {
    await first?.child.kill();
    rmSync(dataDir, { recursive: true });
  }
}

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

async function restartKip848(scene, first, flags) {
  await scene.createTopic();
  const producer = scene.producer("franz-go");
  CLIENTS.forEach((client) => scene.consumer(client, { options: ["kip-848"] }));
  await settle(scene, first);
  scene.consumer("confluent-kafka", { options: ["cooperative"] });
  await settle(scene, first, 1);
  await scene.produce(producer);
  await scene.allRead();
  const shares = await scene.shares(producer);
  await scene.allCommitted();
  const before = await settle(scene, first, 1);

  await first.child.kill();
  await withServer({ port: first.port, flags }, async (second) => {
    assert.deepEqual(await scene.shares(producer), shares);
    await scene.allCommitted();
    // Every member has found the coordinator by now. A refused heartbeat would make it rejoin.
    await sleep(2 * HEARTBEAT_INTERVAL_MS);
    assert.deepEqual(epochs(await second.group(scene.group)), epochs(before));
    assert.deepEqual(second.rebalances(scene.group), []);
    assert.equal(scene.members.flatMap(recordsOf).length, scene.sent.length, "each is read once");
  });
}

function outline({ state, generation, leader, members }) {
  const assignments = members.map(({ member_id, assignment }) => [member_id, assignment]);
  return { state, generation, leader, assignments: Object.fromEntries(assignments) };
}

/** Names are the trace's, and may be handed out in another order after a restart. */
function epochs({ state, generation, target_epoch, members }) {
  const byId = members.map((member) => [member.member_id, { ...member, name: null }]);
  return { state, generation, target_epoch, members: Object.fromEntries(byId) };
}
