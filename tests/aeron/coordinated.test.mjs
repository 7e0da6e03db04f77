import assert from "node:assert/strict";
import { test } from "node:test";

import { withServer } from "../clients/harness/server.mjs";
import { coordinated } from "./kill.mjs";

test("under groupscope's coordinator, a killed worker's shards move and the group shows", (t) =>
  withServer({}, (server) =>
    coordinated(t, server.bootstrap, async () => {
      assert.equal((await server.group("aeron-workers")).members.length, 2);
      assert.equal(server.rebalances("aeron-workers").at(-1).cause, "session_expired");
    }),
  ));
