// Share links, reloading, and Back and Forward.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { deflateSync, inflateSync } from "node:zlib";

import * as explain from "../explain.mjs";
import { assertAccessible, pageTest } from "../harness.mjs";
import {
  button,
  field,
  markedBytes,
  openExample,
  partitionsOf,
  press,
  scenarioText,
} from "../page.mjs";
import { example, title, titled } from "./pages.mjs";

const pack = (text) => `#s1.${deflateSync(text).toString("base64url")}`;
const placeIn = (url) => JSON.parse(inflateSync(Buffer.from(url.split("s1.")[1], "base64url")));
const chosen = (page) => page.getByRole("combobox", { name: "Scenario" }).inputValue();

const addressHas = (page, text) =>
  page.waitForURL(
    ({ href }) => href.includes("s1.") && JSON.stringify(placeIn(href)).includes(text),
  );

async function visitAnew(page, address) {
  const other = await page.context().newPage();
  await other.goto(address);
  return other;
}

pageTest("a share link holds the scenario, the step and the field", async (page) => {
  await press(page, "Add consumer");
  await press(page, "Run to stable");
  await page
    .getByRole("button", { name: /request from c: JoinGroup/ })
    .last()
    .click();
  await field(page, "member_id").click();
  const [bytes, clock] = [await markedBytes(page), await page.getByRole("timer").innerText()];
  await press(page, "Share");
  await page.getByRole("dialog").waitFor();
  await assertAccessible(page);
  const link = await page.getByRole("textbox", { name: "Link" }).inputValue();
  assert.match(placeIn(link).scenario, /start = "c"/);
  assert.ok(link.length < 700, `${link.length} characters`);

  const other = await visitAnew(page, `${link}).`);
  await titled(other, "JoinGroup request v9");
  assert.deepEqual(await markedBytes(other), bytes);
  assert.equal(await other.getByRole("timer").innerText(), clock);
  assert.deepEqual(await partitionsOf(other, "c"), ["4", "5"]);
});

// It was made by the first release, and must never be written again.
const FIRST_RELEASE = readFileSync(
  new URL("../../fixtures/links/s1.txt", import.meta.url),
  "utf8",
).trim();

pageTest("a link of version 1 opens whole", { path: `./#${FIRST_RELEASE}` }, async (page) => {
  await titled(page, "LeaveGroup request v5");
  assert.equal(await page.getByRole("timer").innerText(), "15.012 s");
  assert.equal((await markedBytes(page)).toString("latin1"), "\x09checkout");
  assert.ok(await page.getByRole("checkbox", { name: "Every message" }).isChecked());
  assert.match(await (await scenarioText(page)).inputValue(), /^# b says goodbye/);
});

pageTest("a reload keeps the place, a text with an error, and the theme", async (page) => {
  assert.doesNotMatch(page.url(), /#/);
  await openExample(page, "A crash and a clean stop");
  await press(page, "Step");
  await press(page, "Switch between light and dark");
  await page.reload();
  await titled(page, "b is stopped");
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");

  await (await scenarioText(page)).fill("version = 1\noops");
  await press(page, "Lessons");
  await page.waitForURL(/#lessons$/);
  await page.reload();
  await page.getByRole("heading", { name: "How consumer groups work" }).waitFor();
  await press(page, "Playground");
  assert.equal(
    await page.getByRole("textbox", { name: "Scenario text" }).inputValue(),
    "version = 1\noops",
  );
  await press(page, "Revert");
  assert.equal(await chosen(page), "A crash and a clean stop");
});

pageTest("a reload keeps what reaches the address while the host is answering", async (page) => {
  const text = await scenarioText(page);
  await text.fill("version = 1\nearly");
  await addressHas(page, "early");
  const written = new Promise((resolve) => page.exposeFunction("addressWritten", resolve));
  await page.waitForFunction(() => "addressWritten" in window);
  await page.route(page.url().split("#")[0], (it) => written.then(() => it.continue()));
  const loaded = page.waitForEvent("load");
  await text.evaluate((area) => {
    const write = history.replaceState.bind(history);
    history.replaceState = (...entry) => window.addressWritten(write(...entry));
    area.value = "version = 1\nlate";
    area.dispatchEvent(new InputEvent("input", { bubbles: true }));
    location.reload();
  });
  await loaded;
  assert.equal(await text.inputValue(), "version = 1\nlate");
  await addressHas(page, "late");
});

pageTest("a link wins over what an earlier page left in the tab", async (page) => {
  await press(page, "Kill b");
  await addressHas(page, "kill");
  const link = page.url();
  await openExample(page, "A first KIP-848 group");
  await addressHas(page, "protocol");
  const other = page.url();
  await page.goto("./favicon.svg");
  await page.goto(link);
  await titled(page, "b is killed");

  // The first try at a link runs no script, as when the host is down.
  await page.goto("./favicon.svg");
  await page.route("**/main.js", (it) => it.fulfill({ contentType: "text/javascript", body: "" }));
  await page.goto(other);
  await page.unroute("**/main.js");
  await page.reload();
  await button(page, "Step").waitFor();
  assert.equal(await chosen(page), "A first KIP-848 group");
});

pageTest("Back and Forward go through scenarios and tabs", async (page) => {
  await press(page, "Kill b");
  await addressHas(page, "kill");
  await openExample(page, "A first KIP-848 group");
  await press(page, "Step");
  await addressHas(page, "7s b event");
  await press(page, "Compare");
  await page.waitForURL(/#compare\/s1\./);

  await page.goBack();
  await titled(page, "b starts");
  await page.goBack();
  await titled(page, "b is killed");
  assert.equal(await chosen(page), "Your own");
  await page.goForward();
  await titled(page, "b starts");
  assert.equal(await chosen(page), "A first KIP-848 group");
});

pageTest(
  "a reload keeps Explain's inputs and Compare's layout, and the address has neither",
  async (page) => {
    await press(page, "Compare");
    await press(page, "One layout");
    await press(page, "Add member");
    await explain.example(page, "A capture");
    await explain.paste(page, example("incident/broker.log"));
    await page.getByRole("checkbox", { name: "Replace names" }).click();
    await page.getByText("Input 2").waitFor();
    const rows = await explain.rows(page);
    assert.ok(rows.length > 1);
    assert.match(page.url(), /#explain$/);

    await page.reload();
    await page.getByText("Input 2").waitFor();
    await page.locator(".cause").first().waitFor();
    assert.deepEqual(await explain.rows(page), rows);
    await press(page, "Compare");
    await button(page, "d joins").waitFor();
  },
);

const whole = pack(JSON.stringify({ scenario: example("crash.toml") }));
const flipped = whole.slice(0, 60) + (whole[60] === "A" ? "B" : "A") + whole.slice(61);

pageTest("a link that cannot be read says why, and is left as it came", async (page) => {
  for (const [fragment, complaint] of [
    [whole.slice(0, -3), /is damaged/],
    [flipped, /is damaged/],
    [pack("[1]"), /is damaged/],
    ["#s2.AAAA", /from a later release/],
    [pack(JSON.stringify({ scenario: " ".repeat(9 << 20) })), /limit of 8 MiB/],
  ]) {
    const other = await visitAnew(page, `./${fragment}`);
    await titled(other, "SyncGroup response v5");
    assert.match(await other.getByRole("alert").innerText(), complaint);
    assert.ok(other.url().endsWith(fragment));
    await other.close();
  }
});

pageTest("a whole link with a wrong scenario or step says which", async (page) => {
  await button(page, "Step").waitFor();
  await page.goto(`./${pack(JSON.stringify({ scenario: "version = 1\nnope = 2" }))}`);
  await page.getByRole("alert").getByText("Line 2").waitFor();
  await page.goto(
    `./${pack(JSON.stringify({ scenario: example("crash.toml"), step: "z JoinGroup" }))}`,
  );
  await page.getByText("The run has no step").waitFor();
  assert.equal(await title(page), "SyncGroup response v5");
});
