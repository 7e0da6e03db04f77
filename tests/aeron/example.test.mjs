import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { Child, until } from "../clients/harness/child.mjs";
import { java, refuses, said, simulate, tools, withHub } from "./harness.mjs";

const source = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test("real Aeron still writes the frames that the native tests hold ours against", () =>
  withHub(async (start) => {
    const lines = await start("the oracle", "Frames").finish();
    assert.deepEqual(
      lines,
      source("crates/aeron/tests/aeron/real_aeron.txt").trimEnd().split("\n"),
    );
  }));

test("a worker resumes across a publisher's restart, and refuses a damaged file", () =>
  withHub(async (start, dir) => {
    const publish = async (first) => {
      const flags = ["--shards", 1, "--rate", 1000, "--messages", 50, "--first", first];
      const publisher = start("the publisher", "Publisher", ...flags);
      await until("the publisher", () => publisher.status !== undefined);
    };
    const work = async (count) => {
      const worker = start("a", "Worker", "--name", "a", "--static", 0);
      await until(
        "its messages",
        () => worker.assertRunning() ?? said(worker, "processed").length >= count,
      );
      await worker.finish();
      return said(worker, "processed");
    };
    await publish(0);
    const first = await work(50);
    await publish(50);
    await publish(100);
    const real = [...first, ...(await work(100))].map((it) => [
      it.number,
      it.recording,
      it.position,
    ]);
    const restarts = ["50ms", "100ms"].map((at) => ({ at, restart: "publisher" }));
    const stream = { shards: 1, rate: 1000, messages: 150 };
    const { messages } = await simulate({
      stream,
      events: [{ at: "0s", start: "a" }, ...restarts],
    });
    assert.deepEqual(
      real,
      messages.map((it, number) => [number, it.recording, it.position]),
    );

    writeFileSync(join(dir, "a.positions"), "positions 1\n0 2 x\n");
    await refuses(
      start("a", "Worker", "--name", "a", "--static", 0),
      /a\.positions:2: expected a shard/,
    );

    for (const progress of ["0 9 96", "0 0 960000"]) {
      writeFileSync(join(dir, "a.positions"), `positions 1\n${progress}\n`);
      await refuses(
        start("a", "Worker", "--name", "a", "--static", 0),
        /which this hub does not have/,
      );
    }
  }));

test("the demonstration kills and starts a worker as it is told", async (t) => {
  const dir = mkdtempSync(join(tmpdir(), "groupscope-aeron-"));
  t.after(() => rmSync(dir, { recursive: true }));
  const demo = new Child("the demonstration", java("Demo", "--dir", dir));
  const hears = (pattern) =>
    until(pattern, () => demo.assertRunning() ?? demo.lines.some((it) => pattern.test(it)));
  await hears(/^[\d,]{3,} processed.*a \[0, 1\] +b \[2, 3\] +c \[4, 5\]/);
  demo.write("kill b");
  await hears(/ [1-9]\d+ waiting +a \[0, 1\] +c/);
  demo.write("start b");
  await hears(/^b takes shard 2 from /);
  demo.write("quit");
  await demo.finish();
  assert.equal(demo.lines.filter((it) => it.endsWith("has ended")).length, 4);
});

test("the lesson's C++ compiles against Aeron's headers", async () => {
  const programs = [...source("static/lessons/aeron.md").matchAll(/^```cpp\n([^]*?)^```/gm)];
  assert.equal(programs.length, 2);
  const flags = ["-std=c++17", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-x", "c++", "-"];
  const compile = ([, program]) => {
    const compiler = new Child("the compiler", [
      tools.compiler,
      ...tools.includes.flatMap((it) => ["-isystem", it]),
      ...flags,
    ]);
    compiler.write(program);
    return compiler.finish();
  };
  await Promise.all(programs.map(compile));
});
