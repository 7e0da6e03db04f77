// Plants each fault that the harness promises to catch.
import assert from "node:assert/strict";
import { test } from "node:test";

import { assertAccessible, withPage } from "./harness.mjs";

const faults = [
  [/console error: planted/, () => console.error("planted")],
  [/console warning: planted/, () => console.warn("planted")],
  [/uncaught: Error: planted/, () => reportError(new Error("planted"))],
  [/status 404: .*planted/, () => fetch("/planted").then(() => {})],
  [/Content Security Policy/, () => document.body.setAttribute("style", "color: red")],
];

for (const [report, plant] of faults) {
  test(`the harness reports ${report.source}`, () =>
    assert.rejects(
      withPage({}, (page) => page.evaluate(plant)),
      report,
    ));
}

test("the harness reports a request to another origin", () => {
  // Our own server, under its other name.
  const plant = () => fetch(location.href.replace("127.0.0.1", "localhost")).catch(() => {});
  return assert.rejects(
    withPage({ bypassCSP: true }, (page) => page.evaluate(plant)),
    /another origin: http:\/\/localhost/,
  );
});

test("the harness reports a failed request", () =>
  assert.rejects(
    withPage({}, async (page) => {
      await page.route("**/planted", (route) => route.abort("connectionreset"));
      await page.evaluate(() => fetch("/planted").catch(() => {}));
    }),
    /ERR_CONNECTION_RESET: .*planted/,
  ));

test("the harness tolerates only what it is told to", () =>
  assert.rejects(
    withPage({ tolerate: /expected/ }, (page) =>
      page.evaluate(() => ["expected", "planted"].forEach((text) => console.error(text))),
    ),
    { message: "the page had problems:\nconsole error: planted" },
  ));

test("the harness reports a button with no name", () =>
  withPage({}, async (page) => {
    await page.getByRole("button").first().waitFor();
    await page.evaluate(() => document.body.append(document.createElement("button")));
    await assert.rejects(assertAccessible(page), /button-name/);
  }));
