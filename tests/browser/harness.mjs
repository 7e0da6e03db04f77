// Importing this module gives a test file its own server and its own browser.
//
// With GROUPSCOPE_SITE, that directory is served from a sub-path in place of `groupscope serve`.
// With GROUPSCOPE_BROWSER=firefox, Firefox takes the place of Chromium.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import axe from "axe-core";

import { launchChromium, launchFirefox } from "./browsers.mjs";
import { WAIT_MS, serveFiles, startServer } from "./servers.mjs";

export const IS_FIREFOX = process.env.GROUPSCOPE_BROWSER === "firefox";

const browsers = new Map();
let shared;

after(async () => {
  const [server, ...all] = await Promise.allSettled([shared, ...browsers.values()]);
  shared = undefined;
  browsers.clear();
  await Promise.all(all.map((browser) => browser.value?.close()));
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
 * gets a server of its own; `serve` may also be a function that starts one.
 * Other options (`viewport`, `colorScheme`, `permissions`…) go to Playwright's `newContext`.
 */
export async function withPage({ serve, ...options }, body) {
  const site = process.env.GROUPSCOPE_SITE;
  const startShared = () => (site ? serveFiles({ "/docs/v2/groupscope/": site }) : startServer([]));
  if (!serve) return visit(await (shared ??= startShared()), options, body);
  const server = await (Array.isArray(serve) ? startServer(serve) : serve());
  try {
    await visit(server, options, body);
  } finally {
    await server.stop();
  }
}

async function visit(server, { path = "./", tolerate, ...options }, body) {
  const { origin, base = origin } = server;
  const browser = await browserFor({ colorScheme: "light", ...options });
  const context = await browser.newContext({
    baseURL: base,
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
    if (!/ERR_ABORTED|BINDING_ABORTED/.test(errorText)) note(`${errorText}: ${request.url()}`);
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

/** Firefox takes its colour scheme and its motion setting only as it starts. */
function browserFor({ colorScheme, reducedMotion }) {
  const key = IS_FIREFOX ? `${colorScheme} ${reducedMotion}` : "chromium";
  if (!browsers.has(key)) {
    browsers.set(key, IS_FIREFOX ? launchFirefox(colorScheme, reducedMotion) : launchChromium());
  }
  return browsers.get(key);
}
