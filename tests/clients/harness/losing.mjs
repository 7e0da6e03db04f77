// A group of three that loses a member.
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

import { PARTITIONS, recordsOf } from "./scene.mjs";

/** `lose` returns the offsets at which the lost member's partitions must be taken up. */
export async function loseMember(scene, client, lose) {
  await scene.createTopic();
  const producer = scene.producer(client);
  await scene.produce(producer);
  const [lost, ...heirs] = [1, 2, 3].map(() => scene.consumer(client));
  await scene.settled();
  const shares = await scene.shares(producer);
  assert.deepEqual(shares.flat().sort(), PARTITIONS, "each partition has one reader");
  await scene.allCommitted();
  const committed = scene.ends();
  const readBefore = heirs.map((heir) => heir.lines.length);

  // The member goes with records that it has read and most likely not yet committed.
  await scene.shares(producer);
  const resumeAt = await lose(scene, lost);
  await scene.produce(producer);
  await scene.settled();
  await scene.allRead();
  await scene.allCommitted();

  const readSince = heirs.flatMap((heir, at) => recordsOf(heir).slice(readBefore[at]));
  const firstRead = (index) =>
    Math.min(...readSince.filter(({ partition }) => partition === index).map((r) => r.offset));
  const expected = (index) => (shares[0].includes(index) ? resumeAt : committed)[index];
  assert.deepEqual(PARTITIONS.map(firstRead), PARTITIONS.map(expected));

  await Promise.all([producer.finish(), ...heirs.map((heir) => scene.close(heir))]);
}

/** A client that closes commits all that it has read. */
export async function close(scene, member) {
  await scene.close(member);
  return scene.ends();
}

export async function kill(scene, member) {
  await scene.kill(member);
  // A last commit may be on its way. The shortest session still has seconds to run.
  await sleep(500);
  return scene.committed();
}
