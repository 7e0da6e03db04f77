// A KIP-848 group in the Live tab. KafkaJS lacks the protocol, so the members here only join.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";

import { assertFitsAndIsAccessible, pageTest } from "./harness.mjs";
import { groupState, press } from "./page.mjs";

const serve = ["--topic", "orders:4", "--config", "group.consumer.assignment.interval.ms=0"];

const int = (bytes, value) => Buffer.from(value.toString(16).padStart(2 * bytes, "0"), "hex");
const compact = (text) => Buffer.from([text.length + 1, ...Buffer.from(text)]);

/** Sends the first ConsumerGroupHeartbeat, version 0, and returns the open socket. */
async function join(server, name) {
  const [none, noTags, empty] = [int(1, 0), int(1, 0), int(1, 1)];
  const header = [int(2, 68), int(2, 0), int(4, 1), int(2, name.length), Buffer.from(name), noTags];
  const identity = [compact("checkout"), compact(`${name}-id`), int(4, 0), none, none];
  const wishes = [int(4, 300_000), int(1, 2), compact("orders"), none, empty, noTags];
  const frame = Buffer.concat([...header, ...identity, ...wishes]);
  const [host, port] = server.bootstrap.split(":");
  const socket = connect(Number(port), host).unref();
  socket.write(Buffer.concat([int(4, frame.length), frame]));
  await once(socket, "data");
  return socket;
}

pageTest(
  "Live shows epochs, targets and findings",
  { path: "/#live", serve },
  async (page, server) => {
    const sockets = [await join(server, "billing"), await join(server, "mailer")];
    const card = (name) => page.getByRole("article", { name: `Member ${name}`, exact: true });
    await card("mailer").getByText("epoch 3 · 2 awaited").waitFor();
    await card("billing")
      .getByText(/^epoch 2/)
      .waitFor();
    assert.equal(await groupState(page), "Reconciling");
    await page.getByText("target epoch 3").waitFor();
    await press(page, "Findings");
    await page.getByRole("region", { name: "Findings" }).waitFor();
    await assertFitsAndIsAccessible(page);
    sockets.forEach((socket) => socket.destroy());
  },
);
