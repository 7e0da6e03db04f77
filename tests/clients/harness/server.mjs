// A `groupscope serve` of three brokers.
import assert from "node:assert/strict";

import { Child, until } from "./child.mjs";

export class Server {
  /** Options: `binary`, `cwd`, `port`, and `flags` for `serve`. */
  static async start(options = {}) {
    const { binary = process.env.GROUPSCOPE_BINARY, cwd, port = 0, flags = [] } = options;
    assert.ok(binary, "GROUPSCOPE_BINARY is not set: run `cargo xtask test clients`");
    const serve = ["serve", "--json", "--brokers", "3", "--port", `${port}`, "--http-port", "0"];
    const child = new Child("the server", [binary, ...serve, ...flags], { cwd });
    try {
      const ready = await until("the server", () => child.assertRunning() ?? child.lines[0]);
      const { bootstrap, page, brokers } = JSON.parse(ready);
      return Object.assign(new Server(), { child, bootstrap, page, port: brokers[0].port });
    } catch (error) {
      await child.kill();
      throw error;
    }
  }

  /** A GET, or with a body a POST, that must succeed. */
  async api(path, body) {
    const headers = { "content-type": "application/json" };
    const request = body && { method: "POST", headers, body: JSON.stringify(body) };
    const response = await fetch(`${this.page}/api/${path}`, request);
    const text = await response.text();
    assert.ok(response.ok, `/api/${path} answered ${response.status}: ${text}`);
    return JSON.parse(text);
  }

  async group(id) {
    return (await this.api("groups")).groups.find((group) => group.id === id);
  }

  /** The rebalances that it has logged. */
  rebalances(group) {
    const events = this.child.lines.map((line) => JSON.parse(line));
    return events.filter((each) => each.event === "rebalance" && each.group === group);
  }

  async stop() {
    this.child.assertRunning();
    await this.child.kill("SIGINT");
    assert.equal(this.child.status, 0, this.child.describe());
  }
}

/** Runs `body(server)`, and then stops the server. */
export async function withServer(options, body) {
  const server = await Server.start(options);
  try {
    await body(server);
    await server.stop();
  } finally {
    await server.child.kill();
  }
}

/** As `withServer`, for tests that Apache Kafka must pass too. */
export function withAnyKafka(body) {
  const bootstrap = process.env.GROUPSCOPE_REAL_KAFKA;
  return bootstrap ? body({ bootstrap }) : withServer({}, body);
}
