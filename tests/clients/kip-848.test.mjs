import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { close, kill, loseMember } from "./harness/losing.mjs";
import { PARTITIONS, recordsOf, withScene } from "./harness/scene.mjs";
import { Server, withServer } from "./harness/server.mjs";
import { together } from "./harness/together.mjs";
import { GROUP_TOOL, kafkaTool, table } from "./harness/tools.mjs";

const CLIENTS = ["java", "confluent-kafka", "franz-go"];
const HEARTBEAT_INTERVAL_MS = 500;
// Under KIP-848 the broker sets the clients' pace.
const FLAGS = [
  `group.consumer.min.heartbeat.interval.ms=${HEARTBEAT_INTERVAL_MS}`,
  `group.consumer.heartbeat.interval.ms=${HEARTBEAT_INTERVAL_MS}`,
  "group.consumer.min.session.timeout.ms=12000",
  "group.consumer.session.timeout.ms=12000",
  "group.initial.rebalance.delay.ms=0",
].flatMap((setting) => ["--config", setting]);

const CASES = [
  ...CLIENTS.flatMap((client) => [
    [`${client}: a member of three closes`, (...all) => lose(...all, client, close)],
    [`${client}: a member of three is killed`, (...all) => lose(...all, client, kill)],
  ]),
  ["a live Java group migrates member by member and back", migrate],
  ["the three share a group, which is described and survives its operator", shareAndDisturb],
  ["a pattern picks up a new topic, and then new partitions", followPattern],
];

together(
  "consumers speak KIP-848",
  (body) => withServer({ flags: FLAGS }, body),
  CASES.map(([name, body]) => [
    name,
    (scene, server) => body(Object.assign(scene, { options: ["kip-848"] }), server),
  ]),
);

test("a group of both protocols carries on over kill -9 at the same epochs", async (t) => {
  const dataDir = mkdtempSync(path.join(tmpdir(), "groupscope-"));
  const flags = [...FLAGS, "--data-dir", dataDir];
  t.after(() => rmSync(dataDir, { recursive: true }));
  const first = await Server.start({ flags });
  try {
    await withScene(first, (scene) => restart(scene, first, flags));
  } finally {
    await first.child.kill();
  }
});

/** The scene asks with DescribeGroups, which does not know a KIP-848 group, so the server tells. */
function settle(scene, server, classicCount = 0) {
  const count = scene.members.length;
  return scene.until(`a stable group of ${count}, ${classicCount} of them classic`, async () => {
    const group = await server.group(scene.group);
    if (group?.state !== "Stable" || group.members.length !== count) return false;
    // A classic group has no `is_classic`, and a client may fall back to it without a word.
    const classic = group.members.filter(({ is_classic }) => is_classic !== false);
    const shares = group.members.map(({ assignment }) => assignment?.[scene.topic] ?? []);
    const isEven = shares.every(({ length }) => length >= Math.floor(PARTITIONS.length / count));
    return classic.length === classicCount && isEven && group;
  });
}

async function lose(scene, server, client, how) {
  scene.settled = () => settle(scene, server);
  await loseMember(scene, client, how);
  const causes = server.rebalances(scene.group).map(({ cause }) => cause);
  const expected = how === kill ? "session_expired" : "member_left";
  assert.deepEqual(causes.slice(0, 4), [...Array(3).fill("member_joined"), expected]);
}

async function migrate(scene, server) {
  await scene.createTopic();
  const producer = scene.producer("franz-go");
  const consumers = [1, 2, 3].map(() => scene.consumer("java", { options: [] }));
  assert.equal((await settle(scene, server, 3)).target_epoch, undefined);

  let isRolling = true;
  const produceSteadily = async () => {
    while (isRolling) await scene.produce(producer);
  };
  const roll = async (options, classicCounts) => {
    for (const classicCount of classicCounts) {
      await scene.close(scene.members[0]);
      consumers.push(scene.consumer("java", { options }));
      const group = await settle(scene, server, classicCount);
      assert.equal(group.protocol, classicCount === 3 ? "range" : "uniform");
      // The newcomer must take its turn at reading, or the others could cover for it.
      await scene.until("the newcomer to read", () => consumers.at(-1).lines.length > 0);
    }
  };
  const rollThereAndBack = async () => {
    try {
      await roll(["kip-848"], [2, 1, 0]);
      await roll([], [1, 2, 3]);
    } finally {
      isRolling = false;
    }
  };
  await Promise.all([produceSteadily(), rollThereAndBack()]);

  await scene.allRead();
  await scene.allCommitted();
  const trace = JSON.stringify(await server.api(`trace?group=${scene.group}`));
  assert.deepEqual(trace.match(/"(upgraded|downgraded)"/g), ['"upgraded"', '"downgraded"']);
  const causes = new Set(server.rebalances(scene.group).map(({ cause }) => cause));
  assert.ok(!causes.has("session_expired"), "nobody had to be thrown out");
}

async function shareAndDisturb(scene, server) {
  const { group } = scene;
  await scene.createTopic();
  const producer = scene.producer("franz-go");
  CLIENTS.forEach((client) => scene.consumer(client));
  const carryOn = async (epoch = 0) => {
    const isLater = async () => (await server.group(group))?.generation > epoch;
    await scene.until(`an epoch after ${epoch}`, isLater);
    await settle(scene, server);
    await scene.produce(producer);
    await scene.allRead();
    return server.api(`stable?group=${group}&members=3`);
  };
  let now = await carryOn();
  assert.deepEqual((await scene.shares(producer)).flat().sort(), PARTITIONS);
  await assertDescribed(scene, now);

  for (const { name } of now.members) await server.api("evict", { group, member: name });
  now = await carryOn(now.generation + 3);
  await server.api("rebalance", { group });
  now = await carryOn(now.generation);

  const broker = (now.coordinator % 3) + 1;
  await server.api("move", { group, broker });
  assert.deepEqual(await carryOn(), { ...now, coordinator: broker });

  for (const { name: member } of now.members) {
    const fault = { api: "ConsumerGroupHeartbeat", group, member };
    await server.api("faults", { ...fault, error: "NOT_COORDINATOR" });
    await server.api("faults", { ...fault, error: "FENCED_MEMBER_EPOCH" });
    await server.api("faults", { ...fault, delay_ms: 1000 });
  }
  await scene.until("every fault to be met", async () => {
    const { faults } = await server.api("groups");
    return !faults.some((fault) => fault.group === group);
  });
  await carryOn();
  await scene.allCommitted();
  const { clients } = await server.api(`trace?group=${group}`);
  const names = clients.map(({ name }) => name).filter((name) => name.includes("#"));
  assert.deepEqual(names, [], "the trace knows each client again after all that");
}

async function assertDescribed(scene, { generation, members }) {
  const flags = ["--group", scene.group, "--describe", "--verbose"];
  const [[state], rows] = await Promise.all(
    ["--state", "--members"].map((what) => kafkaTool(scene, GROUP_TOOL, [...flags, what]).then(table)),
  );
  const epoch = `${generation}`;
  assert.deepEqual(state.slice(-5), ["uniform", "Stable", epoch, epoch, "3"]);
  for (const { member_id, client_id, target } of members) {
    const share = `${scene.topic}:${target[scene.topic]}`;
    const row = rows.find((row) => row[1] === member_id);
    assert.deepEqual(row.slice(3), [client_id, "2", epoch, share, epoch, share]);
  }
}

async function followPattern(scene, server) {
  const pattern = `^${scene.topic.slice(0, -4)}.*`;
  for (const client of ["java", "confluent-kafka"]) scene.consumer(client, { topic: pattern });
  await server.api(`stable?group=${scene.group}&members=2&timeout_ms=120000`);
  await scene.createTopic();
  await settle(scene, server);
  const shares = await scene.shares(scene.producer("franz-go"));
  assert.deepEqual(shares.flat().sort(), PARTITIONS, "each partition has one reader");

  await scene.admin.createPartitions({ topicPartitions: [{ topic: scene.topic, count: 8 }] });
  const counts = async () =>
    (await server.group(scene.group)).members.map((it) => it.assignment[scene.topic]?.length ?? 0);
  await scene.until("the new partitions to be assigned", async () => `${await counts()}` === "4,4");
  await scene.admin.deleteTopics({ topics: [scene.topic] });
  await scene.until("the topic to be given up", async () => `${await counts()}` === "0,0");
}

async function restart(scene, first, flags) {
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
    await sleep(4 * HEARTBEAT_INTERVAL_MS);
    assert.deepEqual(outline(await second.group(scene.group)), outline(before));
    assert.deepEqual(second.rebalances(scene.group), []);
    assert.equal(scene.members.flatMap(recordsOf).length, scene.sent.length, "each is read once");
  });
}

/** Names are the trace's, and may be handed out in another order after a restart. */
function outline({ state, generation, target_epoch, members }) {
  const byId = members.map((member) => [member.member_id, { ...member, name: null }]);
  return { state, generation, target_epoch, members: Object.fromEntries(byId) };
}
