import assert from "node:assert/strict";

import { CLIENTS } from "./harness/commands.mjs";
import { PARTITIONS } from "./harness/scene.mjs";
import { withServer } from "./harness/server.mjs";
import { together } from "./harness/together.mjs";

// The first fault sends a member to rejoin, where it meets the next ones.
const FAULTS = [
  { api: "Heartbeat", error: "REBALANCE_IN_PROGRESS" },
  { api: "JoinGroup", error: "NOT_COORDINATOR" },
  { api: "SyncGroup", error: "REBALANCE_IN_PROGRESS" },
  { api: "OffsetCommit", delay_ms: 1000 },
];

together(
  "each client survives an eviction, a forced rebalance, a move and faults",
  (body) => withServer({}, body),
  CLIENTS.map((client) => [client, (scene, server) => disturb(scene, server, client)]),
);

async function disturb(scene, server, client) {
  const { group } = scene;
  await scene.createTopic();
  // Not franz-go, whose default is snappy, which two of the clients cannot read.
  const producer = scene.producer("sarama");
  [1, 2].forEach(() => scene.consumer(client));
  const carryOn = async (generation = 0) => {
    const isLater = async () => (await server.group(group))?.generation > generation;
    await scene.until(`a generation after ${generation}`, isLater);
    await scene.settled();
    await scene.produce(producer);
    await scene.allRead();
    return server.api(`stable?group=${group}&members=2`);
  };
  const formed = await carryOn();

  const evicted = formed.members[0].member_id;
  await server.api("evict", { group, member: evicted });
  const rejoined = await carryOn(formed.generation);
  assert.ok(rejoined.members.every(({ member_id }) => member_id !== evicted));

  await server.api("rebalance", { group });
  const rebalanced = await carryOn(rejoined.generation);

  const broker = (rebalanced.coordinator % 3) + 1;
  await server.api("move", { group, broker });
  assert.equal((await carryOn()).coordinator, broker);
  await scene.allCommitted();

  for (const fault of FAULTS.toReversed()) await server.api("faults", { group, ...fault });
  await scene.produce(producer);
  await scene.until("every fault to be met", async () => {
    const { faults } = await server.api("groups");
    return !faults.some((fault) => fault.group === group && fault.count > 0);
  });
  const { members } = await carryOn();
  await scene.allCommitted();
  assert.deepEqual(members.flatMap(({ assignment }) => assignment[scene.topic]).sort(), PARTITIONS);
  await Promise.all(scene.members.map((member) => scene.close(member)));
}
