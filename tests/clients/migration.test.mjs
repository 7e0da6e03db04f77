import assert from "node:assert/strict";

import { flagsFor, settle } from "./harness/kip-848.mjs";
import { withServer } from "./harness/server.mjs";
import { together } from "./harness/together.mjs";

together("live migration", (body) => withServer({ flags: flagsFor(500) }, body), [
  ["a Java group goes to KIP-848 member by member, and back", migrate],
]);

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
