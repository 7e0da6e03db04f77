// The Java example's programs, on a hub of their own.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { Child, until } from "../clients/harness/child.mjs";

assert.ok(process.env.GROUPSCOPE_AERON_TOOLS, "run these through `cargo xtask test aeron`");
export const tools = JSON.parse(readFileSync(process.env.GROUPSCOPE_AERON_TOOLS));

export const java = (program, ...args) => [...tools.java, program, ...args.map(String)];

/** Runs `body(start, dir)`, where `start(name, program, ...args)` starts a program on the hub. */
export async function withHub(body) {
  const dir = mkdtempSync(join(tmpdir(), "groupscope-aeron-"));
  const children = [];
  const start = (name, program, ...args) => {
    children.push(new Child(name, java(program, "--dir", dir, ...args)));
    return children.at(-1);
  };
  try {
    const hub = start("the hub", "Hub");
    await until("the hub", () => hub.assertRunning() ?? hub.lines[0]);
    await body(start, dir);
    await hub.finish();
  } catch (error) {
    error.message += `\n${children.map((it) => it.describe()).join("\n")}`;
    throw error;
  } finally {
    await Promise.all(children.map((it) => it.kill()));
    rmSync(dir, { recursive: true });
  }
}

/** A worker's lines that start with `verb`. The last may have been cut by a kill. */
export function said(worker, verb) {
  const lines = worker.lines.filter((line) => line.startsWith(`${verb} `));
  const rows = lines.map((line) => line.split(" ").slice(1).map(Number));
  return rows
    .filter((row) => row.length === (verb === "processed" ? 5 : 3))
    .map(([shard, recording, position, number, key]) => ({
      shard,
      recording,
      position,
      number,
      key,
    }));
}

export function owned(worker) {
  const shards = new Set();
  for (const line of worker.lines.filter((it) => /^(took|dropped)/.test(it))) {
    const [verb, shard] = line.split(" ");
    shards[verb === "took" ? "add" : "delete"](Number(shard));
  }
  return [...shards].sort();
}

/** The JSON of `groupscope run --messages`. */
export async function simulate(scenario) {
  const run = new Child("the simulator", [
    process.env.GROUPSCOPE_BINARY,
    "run",
    "-",
    "--json",
    "--messages",
  ]);
  run.write(JSON.stringify({ version: 1, kind: "schemes", ...scenario }));
  return JSON.parse((await run.finish())[0]);
}

export async function refuses(program, cause) {
  await until("a refusal", () => program.status !== undefined);
  assert.match(program.describe(), /ended with 2/);
  assert.match(program.describe(), cause);
}
