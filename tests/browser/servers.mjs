// What serves the page in a test: the real binary, or a file server that knows nothing of it.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { createInterface } from "node:readline";

export const WAIT_MS = 30_000;

/** Wasm, Markdown and TOML are not among these, as on many hosts. */
const TYPES = {
  ".html": "text/html",
  ".css": "text/css",
  ".js": "text/javascript",
  ".json": "application/json",
  ".svg": "image/svg+xml",
};

/** A variable that `cargo xtask test` sets. */
export function setting(name) {
  assert.ok(process.env[name], `${name} is not set: run this through \`cargo xtask test\``);
  return process.env[name];
}

/**
 * Serves each directory under its path, the longest first. `base` is the first one's address, and
 * `asked` lists the paths that were fetched.
 */
export async function serveFiles(directories, headers = {}) {
  const prefixes = Object.keys(directories).sort((a, b) => b.length - a.length);
  const asked = [];
  const server = createServer(async (request, response) => {
    const wanted = new URL(request.url, "http://host").pathname.replace(/\/$/, "/index.html");
    asked.push(wanted);
    const prefix = prefixes.find((it) => wanted.startsWith(it));
    const file = prefix && path.join(directories[prefix], wanted.slice(prefix.length));
    const body = file && (await readFile(file).catch(() => undefined));
    if (!body) return response.writeHead(404).end();
    const type = TYPES[path.extname(file)] ?? "application/octet-stream";
    response.writeHead(200, { "content-type": type, ...headers }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${server.address().port}`;
  const stop = () => new Promise((done) => server.close(done).closeAllConnections());
  return { origin, base: origin + Object.keys(directories)[0], asked, stop };
}

/** `start` brings a stopped server back, on the page's old port and with a new `bootstrap`. */
export async function startServer(args) {
  const server = {
    async start() {
      const httpPort = this.origin ? new URL(this.origin).port : "0";
      Object.assign(this, await spawnServer(["--port", "0", "--http-port", httpPort, ...args]));
    },
  };
  await server.start();
  return server;
}

async function spawnServer(args) {
  const binary = setting("GROUPSCOPE_BINARY");
  const child = spawn(binary, ["serve", "--json", ...args], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  await once(child, "spawn");
  const kill = () => child.kill();
  process.once("exit", kill);
  const exited = once(child, "exit").finally(() => process.off("exit", kill));

  const stop = async () => {
    child.kill("SIGINT");
    const [status] = await exited;
    // Windows has no signals: there the process is simply ended.
    if (process.platform !== "win32") assert.equal(status, 0, "Ctrl-C should stop the server");
  };

  const deadline = setTimeout(kill, WAIT_MS).unref();
  for await (const line of createInterface(child.stdout)) {
    const { event, page, bootstrap } = JSON.parse(line);
    if (event === "ready") {
      clearTimeout(deadline);
      child.stdout.resume();
      return { origin: new URL(page).origin, bootstrap, stop };
    }
  }
  assert.fail(`${binary} printed no address`);
}
