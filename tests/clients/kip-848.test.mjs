import assert from "node:assert/strict";

import { CLIENTS, FLAGS, settle } from "./harness/kip-848.mjs";
import { close, kill, loseMember } from "./harness/losing.mjs";
import { PARTITIONS } from "./harness/scene.mjs";
import { withServer } from "./harness/server.mjs";
import { together } from "./harness/together.mjs";
import { GROUP_TOOL, kafkaTool, table } from "./harness/tools.mjs";

const CASES = [
  ...CLIENTS.flatMap((client) => [
    [`${client}: a member of three closes`, (...all) => lose(...all, client, close)],
    [`${client}: a member of three is killed`, (...all) => lose(...all, client, kill)],
  ]),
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

async function lose(scene, server, client, how) {
  scene.settled = () => settle(scene, server);
  await loseMember(scene, client, how);
  const causes = server.rebalances(scene.group).map(({ cause }) => cause);
  const expected = how === kill ? "session_expired" : "member_left";
  assert.deepEqual(causes.slice(0, 4), [...Array(3).fill("member_joined"), expected]);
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
    ["--state", "--members"].map((what) =>
      kafkaTool(scene, GROUP_TOOL, [...flags, what]).then(table),
    ),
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
