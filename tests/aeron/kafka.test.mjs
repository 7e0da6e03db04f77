import assert from "node:assert/strict";
import { test } from "node:test";

import { coordinated } from "./kill.mjs";

test("under Apache Kafka's coordinator, a killed worker's shards move", (t) => {
  assert.ok(process.env.GROUPSCOPE_KAFKA, "run this through `cargo xtask test --full aeron`");
  return coordinated(t, process.env.GROUPSCOPE_KAFKA);
});
