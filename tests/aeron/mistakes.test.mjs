import { test } from "node:test";

import { until } from "../clients/harness/child.mjs";
import { withServer } from "../clients/harness/server.mjs";
import { refuses, said, withHub } from "./harness.mjs";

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
