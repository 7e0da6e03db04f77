// Keys, focus, screen readers, and axe on every tab.
import assert from "node:assert/strict";

import * as explain from "../explain.mjs";
import { assertFitsAndIsAccessible, pageTest } from "../harness.mjs";
import { button, press, scenarioText } from "../page.mjs";
import { titled } from "./pages.mjs";

const screens = [
  ["light", 1440],
  ["dark", 390],
  ...(process.env.GROUPSCOPE_FULL
    ? [
        ["dark", 1440],
        ["light", 390],
      ]
    : []),
];

for (const [colorScheme, width] of screens) {
  pageTest(
    `axe passes every tab and dialog, ${colorScheme} at ${width} px`,
    { colorScheme, viewport: { width, height: 900 } },
    async (page) => {
      const check = async (shown) => {
        await shown.first().waitFor();
        await assertFitsAndIsAccessible(page);
      };
      await check(button(page, "Step"));
      for (const name of ["Embed", "Help and shortcuts"]) {
        await press(page, name);
        await check(page.getByRole("dialog"));
        await page.keyboard.press("Escape");
      }
      await press(page, "Lessons");
      await check(page.locator(".course"));
      await page.getByRole("link", { name: /^Range, roundrobin/ }).click();
      await press(page, "None");
      await press(page, "Run it");
      await check(page.getByRole("article", { name: "sticky", exact: true }));
      await press(page, "Compare");
      await check(page.getByRole("group", { name: "Timelines" }));
      await explain.example(page, "A capture");
      await check(page.locator(".cause"));
      await press(page, "Schemes");
      await check(page.getByRole("article", { name: "Broadcast" }));
      await press(page, "Message");
      await check(page.locator(".letter"));
      await press(page, "Live");
      await check(button(page, "Open a trace"));
    },
  );
}

pageTest("the shortcuts that the help lists work, and can be switched off", async (page) => {
  const key = (name) => page.keyboard.press(name);
  await button(page, "Step").waitFor();
  await key("a");
  await titled(page, "c starts");
  await key("Shift+ArrowLeft");
  await titled(page, "The cluster is up");
  await key("p");
  await button(page, "Pause").waitFor();
  await key("3");
  await button(page, "One layout").waitFor();
  await key("1");
  await (await scenarioText(page)).press("s");
  assert.equal(await page.getByRole("dialog").count(), 0, "a field keeps its letters");

  await button(page, "Step").focus();
  await key("?");
  await page.getByRole("checkbox", { name: "Letter and number shortcuts" }).uncheck();
  await key("Escape");
  assert.equal(await page.locator(":focus").innerText(), "Step");
  await key("t");
  assert.equal(await page.locator("html").getAttribute("data-theme"), "");
});

pageTest("every stop of the Tab key shows its focus", async (page) => {
  await button(page, "Step").waitFor();
  const stops = [];
  // Past the last stop, the focus is in the browser's own controls.
  while (stops.length < 200) {
    await page.keyboard.press("Tab");
    const stop = await page.evaluate(() => {
      const it = document.activeElement;
      const isMarked = getComputedStyle(it).outlineStyle !== "none";
      return it !== document.body && { isMarked, html: it.outerHTML };
    });
    if (!stop) break;
    stops.push(stop);
  }
  assert.match(stops.at(-1).html, /aria-label="Time"/);
  assert.deepEqual(
    stops.filter((stop) => !stop.isMarked),
    [],
  );
});

pageTest("a step is announced whichever panel shows, but not while playing", async (page) => {
  const spoken = async () =>
    (await page.locator(".playground [aria-live=polite]").allTextContents()).join();
  await press(page, "Step");
  assert.match(await spoken(), /Heartbeat request v4a tells the coordinator/);
  await press(page, "Rebalances");
  await press(page, "Step");
  assert.match(await spoken(), /Heartbeat \w+ v4\. \w/);
  await press(page, "This step");
  await press(page, "Play");
  assert.doesNotMatch(await spoken(), /Heartbeat/);
});

for (const [reducedMotion, animation] of [
  ["reduce", "none"],
  ["no-preference", "arrive"],
]) {
  pageTest(
    `a dialog's animation is ${animation} under ${reducedMotion}`,
    { reducedMotion },
    async (page) => {
      await press(page, "Help and shortcuts");
      assert.equal(
        await page.getByRole("dialog").evaluate((it) => getComputedStyle(it).animationName),
        animation,
      );
    },
  );
}
