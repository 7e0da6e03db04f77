import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../clients/harness/child.mjs";
import { withServer } from "../clients/harness/server.mjs";
import { refuses, said, withHub } from "./harness.mjs";

test("a worker names a shard that nobody publishes, and reads it once somebody does", () =>
  withHub(async (start) => {
    const publisher = start("the publisher", "Publisher", "--shards", 2);
    const other = start("b", "Worker", "--name", "b", "--static", 1);
    await until("a message", () => said(other, "processed").length);
    const worker = start("a", "Worker", "--name", "a", "--static", "0,2", "--save-ms", 100);
    await until("three saves", () => said(worker, "saved").length >= 3);
    assert.deepEqual(worker.describe().match(/nothing has been .*/g), [
      "nothing has been published on shard 2; waiting for a publisher with --shards 3 or more",
    ]);
    await publisher.finish();
    start("the next publisher", "Publisher", "--shards", 3);
    await until("shard 2", () => said(worker, "processed").some((it) => it.shard === 2));
  }));

test("what would leave messages unread is refused", () =>
  withServer({}, (server) =>
    withHub(async (start) => {
      const work = (name, ...flags) => start(name, "Worker", "--name", name, ...flags);
      start("the publisher", "Publisher", "--shards", 8);
      const reader = work("a", "--static", 7);
      await until("a message", () => said(reader, "processed").length);
      await refuses(start("a second", "Publisher"), /another publisher runs/);
      await refuses(
        work("b", "--bootstrap", server.bootstrap),
        /deals 6 shards, and the publisher has more/,
      );
      await refuses(
        work("c", "--bootstrap", server.bootstrap, "--session-ms", 2000),
        /coordinator's limits/,
      );
      await refuses(work("d", "--bootstrap", "127.0.0.1"), /takes HOST:PORT/);
    }),
  ));
