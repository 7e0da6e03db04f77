// Importing this module gives a test file its own server and its own Chromium.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

const WAIT_MS = 30_000;

let starting = {};

after(async () => {
  const [server, browser] = await Promise.allSettled([starting.server, starting.browser]);
  starting = {};
  await browser.value?.close();
  await server.value?.stop();
});

/**
 * Declares a test whose body gets the loaded page and its server: `pageTest(name, [options], body)`.
 * The options are those of `withPage`.
 */
export function pageTest(name, ...rest) {
  const body = rest.pop();
  test(name, () => withPage(rest[0] ?? {}, body));
}

/**
 * Opens `path` in a fresh browser profile and runs `body(page, server)`. Then fails if the page
 * logged an error or a warning, threw, had a request fail, or asked another origin for anything,
 * unless the report matches the pattern `tolerate`. With `serve`, a list of arguments, the page
 * gets a server of its own.
 * Other options (`viewport`, `colorScheme`, `permissions`…) go to Playwright's `newContext`.
 */
export async function withPage({ serve, ...options }, body) {
  if (!serve) return visit(await (starting.server ??= startServer([])), options, body);
  const server = await startServer(serve);
  try {
    await visit(server, options, body);
  } finally {
    await server.stop();
  }
}

async function visit(server, { path = "/", tolerate, ...options }, body) {
  const { origin } = server;
  const browser = await (starting.browser ??= launchChromium());
  const context = await browser.newContext({
    baseURL: origin,
    viewport: { width: 1440, height: 900 },
    colorScheme: "light",
    ...options,
  });
  context.setDefaultTimeout(WAIT_MS);
  const problems = [];
  await watch(context, origin, (problem) => tolerate?.test(problem) || problems.push(problem));
  const report = (cause) => new Error(`the page had problems:\n${problems.join("\n")}`, { cause });
  try {
    const page = await context.newPage();
    await page.goto(path);
    await body(page, server);
    // Let the last action draw, and whatever it logs arrive.
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  } catch (cause) {
    // A panic in the page says more than the timeout that follows it.
    throw problems.length > 0 ? report(cause) : cause;
  } finally {
    await context.close();
  }
  if (problems.length > 0) throw report();
}

/** Fails if axe finds that the page, as it now stands, breaks an accessibility rule. */
export async function assertAccessible(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
  const found = violations.flatMap(({ id, help, nodes }) =>
    nodes.map(({ target }) => `${id} at ${target}: ${help}`),
  );
  assert.ok(found.length === 0, `the page is not accessible:\n${found.join("\n")}`);
}

export async function assertFitsAndIsAccessible(page) {
  const overflow = await page.evaluate(
    () => document.documentElement.scrollWidth - document.documentElement.clientWidth,
  );
  assert.equal(overflow, 0, "the page should not scroll sideways");
  await assertAccessible(page);
}

/** Calls `note` with whatever goes wrong in the context's pages. */
async function watch(context, origin, note) {
  context.on("console", (message) => {
    if (["error", "warning", "assert"].includes(message.type())) {
      note(`console ${message.type()}: ${message.text()}`);
    }
  });
  context.on("weberror", (thrown) => note(`uncaught: ${thrown.error().stack}`));
  context.on("requestfailed", (request) => {
    // Leaving or closing a page cancels its requests, which is no fault of the page's.
    const { errorText } = request.failure();
    if (errorText !== "net::ERR_ABORTED") note(`${errorText}: ${request.url()}`);
  });
  context.on("response", (response) => {
    if (response.status() >= 400) note(`status ${response.status()}: ${response.url()}`);
  });
  await context.route(
    (url) => url.origin !== origin,
    (route) => {
      note(`request to another origin: ${route.request().url()}`);
      return route.abort();
    },
  );
}

/** `start` brings a stopped server back, on the page's old port and with a new `bootstrap`. */
async function startServer(args) {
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
  const binary = process.env.GROUPSCOPE_BINARY;
  assert.ok(binary, "GROUPSCOPE_BINARY is not set: run `cargo xtask test browser`");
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

function launchChromium() {
  const onPath = (process.env.PATH ?? "")
    .split(path.delimiter)
    .map((dir) => path.join(dir, "chromium"));
  const executablePath = process.env.GROUPSCOPE_CHROMIUM ?? onPath.find(existsSync);
  assert.ok(executablePath, "install chromium, or set GROUPSCOPE_CHROMIUM to its path");
  const args = JSON.parse(readFileSync(new URL("chromium-flags.json", import.meta.url), "utf8"));
  // Chromium will not start as root with its sandbox on.
  return chromium.launch({ executablePath, args, chromiumSandbox: process.getuid?.() !== 0 });
}
