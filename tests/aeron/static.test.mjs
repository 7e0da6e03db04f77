import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { said, withHub } from "./harness.mjs";
import { SHARDS, assertConfined, assertPredicted, play, prediction, receipts } from "./kill.mjs";

test("under static partitions, a killed worker resumes from its file", async (t) => {
  const simulated = await prediction({ at: "5s", start: "b" });
  await withHub(async (start, dir) => {
    let file;
    const restart = (worker) => {
      file = readFileSync(join(dir, "b.positions"), "utf8").trim().split("\n").slice(1);
      return [worker("b")];
    };
    const workers = await play(start, (name) => ["--static", SHARDS[name]], restart);
    const took = said(workers[3], "took");
    assert.deepEqual(
      took.map((it) => `${it.shard} ${it.recording} ${it.position}`),
      file,
    );
    const by = await receipts(workers, simulated);
    assertConfined(t, workers[1], new Map(took.map((it) => [it.shard, it.position])), by);
    assertPredicted(simulated, "static", by, ["a", "a", "b, b+b, b", "b, b+b, b", "c", "c"]);
  });
});
