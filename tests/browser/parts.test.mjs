// What the first load does alone, and how the page fetches the rest.
import assert from "node:assert/strict";

import { assertFitsAndIsAccessible, pageTest } from "./harness.mjs";
import {
  button,
  choose,
  fetched,
  groupState,
  openExample,
  partitionsOf,
  press,
  results,
} from "./page.mjs";

const PARTS = "**/parts-*/*.wasm";
// Chromium's words, then Firefox's, whose protocol gives a logged error's type alone.
const FAILED_FETCH = /ERR_FAILED|Failed to fetch|NS_ERROR_ABORT|^console error: Error$/;

const partsFetched = (page) =>
  page.evaluate(() =>
    performance
      .getEntriesByType("resource")
      .flatMap(({ name }) => /parts-\w+\/(\w+)\.wasm$/.exec(name)?.[1] ?? []),
  );

// A deferred function that the first example reaches would panic here.
pageTest("every step of the first example is shown from the first load alone", async (page) => {
  assert.equal(await groupState(page), "Stable");
  await page.getByRole("checkbox", { name: "Every message" }).check();
  await page.getByRole("slider", { name: "Time" }).fill("0");
  const titles = await button(page, "Step").evaluate(async (step) => {
    const seen = [];
    while (step.ariaDisabled === "false" && seen.length < 1000) {
      step.click();
      await new Promise((done) => setTimeout(done));
      seen.push(document.querySelector(".story h2").textContent);
    }
    return seen.join();
  });
  assert.ok(await button(page, "Step").isDisabled());
  assert.match(titles, /JoinGroup.*SyncGroup.*Heartbeat/);
  await press(page, "Rebalances");
  await choose(page, "Speed", "100×");
  await press(page, "Play");
  await button(page, "Play").waitFor();
  assert.deepEqual(await partsFetched(page), []);
  assert.equal(await page.locator("link[href*=explain]").count(), 0);
});

pageTest("the first load has the first example's text and no other's", async (page) => {
  const wasm = await (await page.request.get("groupscope_web_bg.wasm")).body();
  const opening = async (name) =>
    (await (await page.request.get(`examples/${name}.toml`)).text()).split("\n")[0];
  assert.ok(wasm.includes(await opening("two-consumers")));
  assert.ok(!wasm.includes(await opening("deploy")));
});

pageTest("every example opens once the editing part is there", async (page) => {
  const examples = page.getByRole("combobox", { name: "Scenario" });
  await examples.waitFor();
  for (const title of (await examples.locator("option").allInnerTexts()).reverse()) {
    await openExample(page, title);
    assert.equal(await examples.inputValue(), title);
    await press(page, "Rebalances");
    await (await results(page, "Findings")).waitFor();
    assert.deepEqual(
      await page.locator(".verdict .note.bad", { hasText: "failed" }).all(),
      [],
      title,
    );
    await press(page, "This step");
  }
  assert.doesNotMatch(
    (await partsFetched(page)).join(),
    /compare|explain|readers|inference|sharing|pcapng/,
  );
});

pageTest(
  "Compare, the results and JSON each work as the first thing that is fetched",
  async (page) => {
    await press(page, "Compare");
    await page.getByRole("group", { name: "Timelines" }).waitFor();
    await press(page, "One layout");
    await page.getByRole("article", { name: "cooperative-sticky" }).waitFor();
    await press(page, "Playground");
    await page.waitForURL((url) => url.hash === "");
    await page.reload();
    await (await results(page, "Findings")).getByText(/^None of the known problems/).waitFor();
    await page.reload();
    await press(page, "Scenario text");
    const json = { version: 1, topics: { orders: 2 }, events: [{ at: 0, start: "z" }] };
    await page.getByRole("textbox", { name: "Scenario text" }).fill(JSON.stringify(json));
    await page.getByRole("article", { name: "Member z" }).waitFor();
  },
);

pageTest("what is done while a part is on its way happens in order", async (page) => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(PARTS, (route) => released.then(() => route.continue()));
  await button(page, "Add consumer").click();
  await page.keyboard.press("Shift+ArrowRight");
  assert.equal(await page.getByRole("status").innerText(), "Loading the scenario editor…");
  await assertFitsAndIsAccessible(page);
  release();
  await fetched(page);
  assert.deepEqual(await partitionsOf(page, "c"), ["4", "5"]);
});

pageTest(
  "an edit whose part cannot be fetched says so, and works later",
  { tolerate: FAILED_FETCH },
  async (page) => {
    await page.route(PARTS, (route) => route.abort());
    await press(page, "Kill b");
    assert.match(await page.getByRole("status").innerText(), /scenario editor could not be loaded/);
    await press(page, "Step");
    await page.getByRole("heading", { name: "Heartbeat request v4" }).waitFor();
    await page.unroute(PARTS);
    await press(page, "Kill b");
    await page.getByRole("heading", { name: "b is killed" }).waitFor();
  },
);

pageTest(
  "a tab that cannot be fetched says so, and tries again",
  { tolerate: FAILED_FETCH },
  async (page) => {
    await page.route(PARTS, (route) => route.abort());
    await press(page, "Explain");
    assert.match(await page.getByRole("alert").innerText(), /^The Explain tab could not be loaded/);
    await assertFitsAndIsAccessible(page);
    await page.unroute(PARTS);
    await press(page, "Try again");
    await button(page, "Choose files").waitFor();
  },
);
