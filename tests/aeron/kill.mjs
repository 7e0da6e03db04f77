// Three real workers, of which one gets `kill -9`, held against the simulator.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";

import { until } from "../clients/harness/child.mjs";
import { owned, said, simulate, withHub } from "./harness.mjs";

const STREAM = {
  messages: 100_000,
  rate: 10_000,
  shards: 6,
  keys: 60,
  payload: [12, 64, 33, 200, 1377],
};
const SEED = 7;
export const SHARDS = { a: [0, 1], b: [2, 3], c: [4, 5] };
const STREAM_FLAGS = Object.entries({ ...STREAM, seed: SEED }).flatMap(([key, it]) => [
  `--${key}`,
  it,
]);

/**
 * Kills b once it has saved, and processed more. Returns the workers, the dead one too, in the order of their starts.
 * `afterKill` may start another.
 */
export async function play(start, flagsOf, afterKill) {
  const worker = (name) => start(name, "Worker", "--name", name, ...flagsOf(name));
  const workers = Object.keys(SHARDS).map(worker);
  const check = () => workers.forEach((it) => it.status === "SIGKILL" || it.assertRunning());
  await until(
    "each worker's shards",
    () => check() ?? isDeepStrictEqual(workers.map(owned), Object.values(SHARDS)),
  );
  const publisher = start("the publisher", "Publisher", ...STREAM_FLAGS);
  const victim = workers[1];
  // It saves every 2 s, so this is early in an interval.
  await until("b to work on after a save", () => {
    const since = victim.lines.length - victim.lines.findLastIndex((it) => it.startsWith("saved"));
    return since < victim.lines.length && since > 200 && since < 4000;
  });
  await victim.kill("SIGKILL");
  workers.push(...afterKill(worker));
  await until("the publisher", () => publisher.status !== undefined);
  assert.deepEqual(publisher.lines, [`sent ${STREAM.messages}`]);
  const numbers = () =>
    new Set(workers.flatMap((it) => said(it, "processed").map((row) => row.number)));
  await until("every message", () => check() ?? numbers().size === STREAM.messages);
  return workers;
}

/** Stops them, and returns who processed each message. Each must be where the simulator has it. */
export async function receipts(workers, simulated) {
  await Promise.all(workers.filter((it) => it.status === undefined).map((it) => it.finish()));
  const by = simulated.messages.map(() => []);
  for (const worker of workers.toSorted((it, other) => (other.status !== 0) - (it.status !== 0))) {
    const newest = new Map();
    for (const { number, shard, position, key } of said(worker, "processed")) {
      const ours = simulated.messages[number];
      assert.deepEqual(
        [shard, position, key],
        [ours.shard, ours.position, ours.key],
        `message ${number}`,
      );
      assert.ok(number > (newest.get(key) ?? -1), `${worker.name} went back to message ${number}`);
      newest.set(key, number);
      by[number].push(worker.name);
    }
  }
  return by;
}

/** For each shard, who processed its messages, with neighbours that are alike as one: `b, b+a, a`. */
function pattern(simulated, by) {
  const shards = Array.from({ length: STREAM.shards }, () => []);
  simulated.messages.forEach(({ shard }, number) => {
    const readers = by[number].join("+") || "nobody";
    if (shards[shard].at(-1) !== readers) shards[shard].push(readers);
  });
  return shards.map((it) => it.join(", "));
}

/** `resumed` has the position from which each of b's shards was taken up. */
export function assertConfined(t, victim, resumed, by) {
  for (const { shard, position } of said(victim, "saved")) {
    assert.ok(resumed.get(shard) >= position, `shard ${shard} resumed before a save`);
  }
  const unsaved = said(victim, "processed").filter((it) => it.position > resumed.get(it.shard));
  const repeated = by.flatMap((readers, number) => readers.slice(1).map(() => number));
  assert.ok(repeated.length > 0);
  assert.deepEqual(
    repeated,
    unsaved.map((it) => it.number).sort((it, other) => it - other),
  );
  t.diagnostic(`${by.length} messages processed, ${repeated.length} of them twice`);
}

export function prediction(...events) {
  const founding = { at: "0s", start: Object.keys(SHARDS) };
  return simulate({
    seed: SEED,
    duration: "20s",
    stream: STREAM,
    events: [founding, { at: "2.5s", kill: "b" }, ...events],
  });
}

export function assertPredicted(simulated, scheme, by, expected) {
  assert.deepEqual(pattern(simulated, by), expected);
  assert.deepEqual(
    pattern(
      simulated,
      simulated.messages.map((it) => it.schemes[scheme].by),
    ),
    expected,
  );
}

export async function coordinated(t, bootstrap, whileRunning = () => {}) {
  const simulated = await prediction();
  await withHub(async (start) => {
    const workers = await play(
      start,
      () => ["--bootstrap", bootstrap],
      () => [],
    );
    const [a, victim, c] = workers;
    assert.deepEqual(
      [owned(a), owned(c)],
      [
        [0, 1, 2],
        [3, 4, 5],
      ],
    );
    const heirs = [a, c].flatMap((it) => said(it, "took"));
    const resumed = new Map(
      heirs
        .filter((it) => it.recording >= 0)
        .reverse()
        .map((it) => [it.shard, it.position]),
    );
    await whileRunning();
    const by = await receipts(workers, simulated);
    assertConfined(t, victim, resumed, by);
    assertPredicted(simulated, "coordinated", by, ["a", "a", "b, b+a, a", "b, b+c, c", "c", "c"]);
  });
}
