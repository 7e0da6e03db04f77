import assert from "node:assert/strict";

import { assertAccessible, assertFitsAndIsAccessible, pageTest } from "./harness.mjs";
import {
  button,
  choose,
  enter,
  fetched,
  field,
  groupState,
  markedBytes,
  partitionsOf,
  press,
  scenarioText,
} from "./page.mjs";

const clock = (page) => page.getByRole("timer").innerText();

for (const [width, height] of [
  [1440, 900],
  [390, 844],
]) {
  const quick = [width > 1000 ? "light" : "dark"];
  for (const colorScheme of process.env.GROUPSCOPE_FULL ? ["light", "dark"] : quick) {
    pageTest(
      `a visitor's first minute, ${width} px wide and ${colorScheme}`,
      { viewport: { width, height }, colorScheme },
      firstMinute,
    );
  }
}

async function firstMinute(page) {
  assert.equal(await groupState(page), "Stable");
  assert.deepEqual(await partitionsOf(page, "b"), ["3", "4", "5"]);

  await press(page, "Add consumer");
  const states = new Set();
  for (let steps = 0; (await partitionsOf(page, "c")).length === 0; steps++) {
    assert.ok(steps < 40, "c should get its partitions within 40 steps");
    await press(page, "Step");
    states.add(await groupState(page));
  }
  assert.deepEqual([...states], ["Stable", "PreparingRebalance", "CompletingRebalance"]);
  assert.equal(await groupState(page), "Stable");
  assert.deepEqual(await partitionsOf(page, "c"), ["4", "5"]);

  await page.getByRole("button", { name: /request from c: JoinGroup c-/ }).click();
  await page.getByText("so this starts a rebalance").waitFor();
  await field(page, "member_id").click();
  const memberId = JSON.parse(await field(page, "member_id").locator(".value").innerText());
  assert.match(memberId, /^c-[0-9a-f-]{36}$/);
  // A compact string: its length plus one, then its text.
  assert.deepEqual(
    await markedBytes(page),
    Buffer.from([memberId.length + 1, ...Buffer.from(memberId)]),
  );
  await assertFitsAndIsAccessible(page);

  await press(page, "Back");
  assert.deepEqual(await partitionsOf(page, "c"), []);

  await press(page, "Compare");
  await press(page, "One layout");
  const moved = (name) =>
    page.getByRole("article", { name, exact: true }).locator(".marked").count();
  await page.getByText(/^Since sticky keeps/).waitFor();
  const assignors = [
    "range",
    "roundrobin",
    "sticky",
    "cooperative-sticky",
    "uniform",
    "server-range",
  ];
  assert.deepEqual(await Promise.all(assignors.map(moved)), [3, 4, 2, 2, 2, 3]);
  await assertFitsAndIsAccessible(page);
}

pageTest("the keyboard alone steps, selects a message and walks its fields", async (page) => {
  await button(page, "Add consumer").press("Enter");
  await page.keyboard.press("ArrowRight");
  await page.getByRole("heading", { name: "FindCoordinator request v6" }).waitFor();
  await page.keyboard.press("Shift+ArrowRight");
  assert.deepEqual(await partitionsOf(page, "c"), ["4", "5"]);
  await page.locator(".row[tabindex='0']").press("ArrowUp");
  await button(page, "Go back to here").waitFor();
  await field(page, "size").press("ArrowDown");
  assert.equal(await field(page, "header").getAttribute("aria-pressed"), "true");
});

pageTest("the arrow keys step wherever the focus is", async (page) => {
  await button(page, "Step").waitFor();
  await page.keyboard.press("ArrowRight");
  await page.getByRole("heading", { name: "Heartbeat request v4" }).waitFor();
  await button(page, "Kill b").press("Enter");
  await press(page, "Playground");
  await page.keyboard.press("ArrowRight");
  await page.getByRole("heading", { name: "b's session expires" }).waitFor();
});

pageTest("the text and the controls stay in step", async (page) => {
  const text = await scenarioText(page);
  await press(page, "Kill b");
  assert.match(await text.inputValue(), /kill = "b"/);
  await text.fill(
    (await text.inputValue()).replace("orders = 6", "orders = 4").replace('"range"', '"sticky"'),
  );
  const count = page.getByRole("spinbutton", { name: "Partitions in orders" });
  await page.waitForFunction((input) => input.value === "4", await count.elementHandle());
  assert.equal(await page.getByRole("combobox", { name: "assignor" }).inputValue(), "sticky");
  await choose(page, "assignor", "roundrobin");
  assert.match(await text.inputValue(), /^# A group forms.*"roundrobin"/s);
  for (const typed of ["120", "0"]) {
    await enter(count, typed);
    assert.match(await text.inputValue(), /partitions = 120/);
  }
});

pageTest("a wrong scenario keeps its text and the last good run", async (page) => {
  const text = await scenarioText(page);
  const good = await text.inputValue();
  const wrong = good.replace('"session', '"sesion');
  await text.fill(wrong);
  const line = wrong.split("\n").findIndex((it) => it.includes("sesion")) + 1;
  assert.equal(
    await page.getByRole("alert").innerText(),
    `Line ${line}: unknown key sesion.timeout.ms; did you mean session.timeout.ms?`,
  );
  assert.equal(await text.inputValue(), wrong);
  assert.deepEqual(await partitionsOf(page, "a"), ["0", "1", "2"]);
  assert.ok(await button(page, "Add consumer").isDisabled());
  await assertAccessible(page);
  await press(page, "Revert");
  assert.equal(await text.inputValue(), good);
});

pageTest("scrubbing the timeline jumps anywhere, and acting there forks", async (page) => {
  await choose(page, "Scenario", "A crash and a clean stop");
  const slider = page.getByRole("slider", { name: "Time" });
  const { width, height } = await slider.boundingBox();
  await slider.click({ position: { x: width / 2, y: height / 2 } });
  assert.ok(Math.abs(parseFloat(await clock(page)) - 45) < 0.3, await clock(page));
  await page.getByText("The coordinator still counts it.").waitFor();

  await slider.fill("10000");
  await press(page, "Stop a");
  assert.match(
    await page.getByRole("status").innerText(),
    /forks at 10 s, and drops stop b and kill c/,
  );
  await press(page, "Run to stable");
  assert.deepEqual(await partitionsOf(page, "c"), ["3", "4", "5"]);
});

pageTest(
  "a control shows what is in force, whether its change is taken or refused",
  async (page) => {
    const timeout = page.getByRole("textbox", { name: "session.timeout.ms" });
    for (const [typed, shown] of [
      ["1000", "10000"],
      ["12000", "12000"],
    ]) {
      await enter(timeout, typed);
      await fetched(page);
      assert.equal(await timeout.inputValue(), shown);
    }
    await press(page, "Settings of a");
    await page.getByRole("checkbox", { name: "Static member" }).check();
    await page.getByText("java · static").waitFor();
  },
);

pageTest("Play runs to the end by itself", async (page) => {
  await press(page, "Stop a");
  await choose(page, "Speed", "100×");
  await press(page, "Play");
  const endMs = await page.getByRole("slider", { name: "Time" }).getAttribute("max");
  const end = `${(endMs / 1000).toFixed(3)} s`;
  await page.getByRole("timer").getByText(end).waitFor();
  await button(page, "Play").waitFor();
  assert.equal((await partitionsOf(page, "b")).length, 6);
});

pageTest("names stay text", async (page) => {
  const name = "<img src=x onerror=alert(1)>";
  const text = await scenarioText(page);
  await text.fill((await text.inputValue()).replace('"b"', `"${name}"`));
  await page.getByRole("article", { name: `Member ${name}` }).waitFor();
  await press(page, "This step");
  await press(page, `Kill ${name}`);
  await page.getByRole("heading", { name: `${name} is killed` }).waitFor();
  await press(page, "Compare");
  await page
    .getByRole("group", { name: "Timelines" })
    .getByText(name.slice(0, 20))
    .first()
    .waitFor();
  await press(page, "One layout");
  await button(page, `${name} leaves`).waitFor();
  assert.equal(await page.locator("img, [style]").count(), 0);
});
