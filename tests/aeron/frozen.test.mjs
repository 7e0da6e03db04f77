import assert from "node:assert/strict";
import { test } from "node:test";

import { until } from "../clients/harness/child.mjs";
import { withServer } from "../clients/harness/server.mjs";
import { owned, said, withHub } from "./harness.mjs";

test("a frozen worker saves nothing once it has been replaced, and gives its shards up", () =>
  withServer({ flags: ["--config", "group.min.session.timeout.ms=1000"] }, (server) =>
    withHub(async (start) => {
      const flags = ["--bootstrap", server.bootstrap, "--session-ms", 3000, "--save-ms", 500];
      const [a, b] = ["a", "b"].map((name) => start(name, "Worker", "--name", name, ...flags));
      start("the publisher", "Publisher");
      await until("both to save", () =>
        [a, b].every((it) => owned(it).length === 3 && said(it, "saved").length),
      );
      b.signal("SIGSTOP");
      await until("a to have every shard", () => owned(a).length === 6);
      const before = b.lines.length;
      b.signal("SIGCONT");
      await until("b to be back", () => b.lines.slice(before).some((it) => it.startsWith("took")));
      const verbs = b.lines.slice(before).map((it) => it.split(" ")[0]);
      const whileStale = new Set(verbs.slice(0, verbs.indexOf("took")));
      assert.ok(whileStale.has("dropped") && !whileStale.has("saved"), [...whileStale].join());
    }),
  ));
