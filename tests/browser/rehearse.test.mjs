// KIP-848, records, rollouts, findings and the whole-scenario comparison.
import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";

import { assertFitsAndIsAccessible, pageTest } from "./harness.mjs";
import {
  button,
  choose,
  groupState,
  openExample,
  partitionsOf,
  press,
  results,
  scenarioText,
  seek,
  simulated,
  type,
} from "./page.mjs";

const PHONE = { viewport: { width: 390, height: 844 }, colorScheme: "dark" };

function onBoth(name, body) {
  pageTest(`${name}, on a desktop`, body);
  pageTest(`${name}, on a dark phone`, PHONE, body);
}

const card = (page, name) => page.getByRole("article", { name: `Member ${name}`, exact: true });
const options = (page, name) =>
  page.getByRole("combobox", { name, exact: true }).locator("option").allInnerTexts();

onBoth("a KIP-848 member's target stands beside what it holds", async (page) => {
  await choose(page, "protocol", "consumer");
  await seek(page, 20_000);
  await press(page, "Add consumer");
  const awaited = card(page, "c").getByTitle("awaited");
  for (let steps = 0; (await awaited.count()) === 0; steps++) {
    assert.ok(steps < 20, "c should have a target within 20 steps");
    await press(page, "Step");
  }
  assert.equal(await groupState(page), "Reconciling");
  const wanted = await awaited.allInnerTexts();
  assert.equal(wanted.length, 2);
  assert.deepEqual((await page.getByTitle("to give up").allInnerTexts()).sort(), wanted);
  assert.match(
    await page.locator(".outlook").innerText(),
    /group epoch 4.*target epoch 4.*waiting for/s,
  );
  await card(page, "a").getByText("epoch 3 · 1 to give up").waitFor();
  await assertFitsAndIsAccessible(page);

  await press(page, "Run to stable");
  await card(page, "c").getByText("epoch 4 · on target").waitFor();
  assert.deepEqual(await partitionsOf(page, "c"), wanted);
  await press(page, "Rebalances");
  await page.getByRole("button", { name: /^epoch 4 c joined.*2 moved/ }).waitFor();
});

pageTest("a mixed group says which members are classic", async (page) => {
  await openExample(page, "To KIP-848 and back");
  await seek(page, 26_000);
  await card(page, "w-3").getByText("classic", { exact: true }).waitFor();
  assert.match(await card(page, "w-1").locator(".epoch").innerText(), /^epoch/);
});

pageTest("only the settings that a client and its protocol take are shown", async (page) => {
  const session = page.getByRole("textbox", { name: "session.timeout.ms" });
  await choose(page, "protocol", "consumer");
  assert.equal(await session.count(), 0);
  await choose(page, "server assignor", "range");
  await seek(page, 20_000);
  assert.match(await page.locator(".outlook").innerText(), /range$/);

  await choose(page, "client", "kafkajs");
  assert.deepEqual(await options(page, "protocol"), []);
  assert.deepEqual(await options(page, "assignor"), ["roundrobin"]);
  await page.getByText("This is kafkajs's own roundrobin algorithm.").waitFor();
  assert.equal(await session.inputValue(), "10000");
  for (const client of await options(page, "client")) {
    await choose(page, "client", client);
    assert.equal(await page.getByRole("combobox", { name: "client" }).inputValue(), client);
    assert.equal(await groupState(page), "Stable");
  }
  await choose(page, "assignor", "sticky");
  await page.getByText(/^This is Java's sticky algorithm. A real franz-go leader/).waitFor();
});

onBoth("a rate brings a lag chart that follows the cursor", async (page) => {
  await type(page, "rate of orders", "10");
  await type(page, "time for a record", "1ms");
  await seek(page, 12_000);
  await press(page, "Kill b");
  const lagAt = async (ms) => {
    await seek(page, ms);
    return Number(await page.locator(".lag-name b").first().innerText());
  };
  // Nobody reads b's three partitions until its session ends.
  assert.equal((await lagAt(18_000)) - (await lagAt(14_000)), 3 * 10 * 4);
  const chart = await page.getByRole("img", { name: /^lag over time/ }).boundingBox();
  const lanes = await page.locator(".playground .plot").boundingBox();
  assert.deepEqual([chart.x, chart.width], [lanes.x, lanes.width]);
  assert.match(
    await page.locator(".totals").innerText(),
    /by the end: [1-9]\d* duplicated, 0 lost/,
  );
  await choose(page, "commit", "sync");
  assert.match(
    await (await scenarioText(page)).inputValue(),
    /orders = { partitions = 6, rate = 10 }.*commit = "sync"/s,
  );
  await (await results(page, "Load at the end")).getByRole("rowheader", { name: "a" }).waitFor();
  await assertFitsAndIsAccessible(page);
});

pageTest(
  "a refused commit leads to its step, from the timeline and from the list",
  async (page) => {
    await openExample(page, "A commit loses the assignment");
    const refusal = /sent generation \d+, the broker held \d+: 22 ILLEGAL_GENERATION/;
    await page.locator(".commit-marks .refused circle").first().click();
    assert.match(await page.locator(".commit-fate").innerText(), refusal);
    await press(page, "Restart");
    await (
      await results(page, "Commits")
    )
      .getByRole("button", { name: refusal })
      .first()
      .press("Enter");
    await page.getByRole("heading", { name: /^OffsetCommit request/ }).waitFor();
    assert.equal(await page.locator(":focus").innerText(), "This step");
    await assertFitsAndIsAccessible(page);
  },
);

pageTest("a group that gets nowhere says so in its totals", async (page) => {
  await openExample(page, "One slow record, for ever");
  assert.match(await page.locator(".totals").innerText(), /no progress since/);
});

pageTest("each kind of rollout starts from the controls, and has time to finish", async (page) => {
  await press(page, "Restart, scale or crash");
  for (const [kind, sentence] of [
    ["scale", /scale at .* took .*: 4 of 4 done/],
    ["rolling restart", /restart at .* took .*: 6 of 6 done/],
    ["crash loop", /crash_loop at .* took .*: 3 of 3 done/],
  ]) {
    await seek(page, await page.getByRole("slider", { name: "Time" }).getAttribute("max"));
    await choose(page, "kind", kind);
    await press(page, "Start at the cursor");
    await simulated(page);
    await (await results(page, "Rollouts")).getByText(sentence).waitFor();
  }
  await assertFitsAndIsAccessible(page);
  await type(page, "times", "often");
  await press(page, "Start at the cursor");
  assert.match(await page.getByRole("status").innerText(), /^Nothing was changed: .*times/);
});

pageTest("a deploy that is built with the controls is measured alone", async (page) => {
  await type(page, "time to revoke", "500ms");
  await seek(page, 20_000);
  await press(page, "Restart, scale or crash");
  await choose(page, "new assignor", "sticky");
  await press(page, "Start at the cursor");
  await simulated(page);
  assert.match(
    await (await scenarioText(page)).inputValue(),
    /measure_from = "20s".*revoke_time = "500ms".*"sticky,range"/s,
  );
  // Each of the two consumers leaves and joins.
  assert.match(await (await results(page, "Costs")).innerText(), /rebalances\s+4.*From 20 s on/s);
});

onBoth("forty consumers are tiles, and their expectations are judged", async (page) => {
  await openExample(page, "A deploy of 40 consumers");
  await seek(page, 28_000);
  await page.getByText("40 consumers: 40 reading").waitFor();
  assert.equal(await card(page, "w-40").locator("> :last-child").innerText(), "3");
  const expectations = await results(page, "Expectations");
  assert.deepEqual(new Set(await expectations.locator(".note").allInnerTexts()), new Set(["met"]));
  await assertFitsAndIsAccessible(page);
  await press(page, "Partitions");
  assert.equal((await partitionsOf(page, "w-40")).length, 3);
});

pageTest("a failed expectation is counted on its tab", async (page) => {
  const text = await scenarioText(page);
  await text.fill(`${await text.inputValue()}\n[expect]\nmax_rebalances = 0\n`);
  await button(page, "Results 1").waitFor();
  assert.match(
    await (await results(page, "Expectations")).innerText(),
    /failed\s+max_rebalances is 1/,
  );
});

onBoth("a finding leads to its steps, and its setting can be tried", async (page) => {
  await openExample(page, "Range leaves a consumer idle");
  const findings = await results(page, "Findings");
  await findings.getByRole("article").first().waitFor();
  await assertFitsAndIsAccessible(page);
  await findings.getByTitle("Go to this step").first().click();
  await page.locator(".story h2").waitFor();
  await results(page, "Findings");
  await findings
    .getByRole("button", { name: /^Try it/ })
    .first()
    .click();
  await findings.getByText(/^None of the known problems/).waitFor();
  await button(page, "Results").waitFor();
  await seek(page, 25_000);
  assert.deepEqual(await partitionsOf(page, "b"), ["0"]);
});

onBoth("Compare plays the whole scenario under each strategy", async (page) => {
  await type(page, "rate of orders", "10");
  await seek(page, 20_000);
  await press(page, "Add consumer");
  await press(page, "Compare");
  const timelines = page.getByRole("group", { name: "Timelines" });
  await timelines.waitFor();
  assert.equal(await timelines.locator(".lag").count(), await page.getByRole("rowheader").count());
  const moved = (name) =>
    page
      .getByRole("row")
      .filter({ has: page.getByRole("rowheader", { name, exact: true }) })
      .getByRole("cell")
      .nth(1)
      .textContent();
  // From two consumers to three, over six partitions.
  assert.deepEqual(await Promise.all(["range", "roundrobin", "sticky"].map(moved)), [
    "3 (2)",
    "4 (2)",
    "best: 2 (2)",
  ]);
  await assertFitsAndIsAccessible(page);
  const hidden = (all) => all.map((it) => it.scrollWidth - it.clientWidth).filter(Boolean);
  assert.deepEqual(await page.locator(".sideways").evaluateAll(hidden), []);
  await press(page, "One layout");
  assert.deepEqual(await page.locator(".sideways").evaluateAll(hidden), []);
  await press(page, "Whole scenario");
  await timelines.waitFor();

  for (const [kind, content] of [
    ["CSV", /^strategy,.*\ncooperative-sticky,/s],
    ["SVG", /^<svg .*cooperative-sticky.*<\/svg>\s*$/s],
  ]) {
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      press(page, `Save ${kind}`),
    ]);
    assert.equal(download.suggestedFilename(), `comparison.${kind.toLowerCase()}`);
    assert.match(await readFile(await download.path(), "utf8"), content);
  }
});

pageTest("a long comparison shows its progress, and gives way to a new scenario", async (page) => {
  await openExample(page, "A deploy of 40 consumers");
  await press(page, "Compare");
  await page.getByRole("progressbar", { name: "Runs played" }).waitFor();
  await press(page, "Playground");
  await openExample(page, "Two consumers");
  await choose(page, "client", "librdkafka");
  await press(page, "Compare");
  await page
    .getByRole("cell", { name: /^Not played: librdkafka has no sticky/ })
    .first()
    .waitFor();
});
