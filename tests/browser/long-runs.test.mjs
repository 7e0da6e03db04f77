// Runs that take a while, and groups too large to draw member by member.
import assert from "node:assert/strict";

import { assertFitsAndIsAccessible, pageTest } from "./harness.mjs";
import { press, scenarioText, seek } from "./page.mjs";

const DAY_OF_200 = `version = 1
duration = "24h"
topics.orders = 200
events = [{ at = "0s", scale = "w", to = 200 }]
`;

pageTest("a long run can be stopped, walked through and carried on", async (page) => {
  const reached = async () =>
    Number(await page.getByRole("progressbar", { name: "Simulated" }).getAttribute("value"));
  await (await scenarioText(page)).fill(DAY_OF_200);
  await page.getByText(/^simulating, at \d+ min/).waitFor();
  await page.locator(".under-way").getByRole("button", { name: "Stop" }).click();
  await page.getByText(/^stopped at/).waitFor();
  const stoppedMs = await reached();
  await seek(page, 30_000);
  await page.getByText("200 consumers: 200 reading").waitFor();
  assert.ok((await page.locator(".sequence .head").count()) <= 10);
  await assertFitsAndIsAccessible(page);
  assert.equal(await reached(), stoppedMs);

  await press(page, "Carry on");
  await page.locator(`.under-way progress:not([value="${stoppedMs}"])`).waitFor();
  await page.locator(".under-way").getByRole("button", { name: "Stop" }).click();
  await press(page, "Compare");
  await page.locator(".progress").getByRole("button", { name: "Stop" }).click();
  await page.getByText(/^Stopped in run \d+ of/).waitFor();
});

pageTest("a layout says that it waits for a link that opens late in a run", async (page) => {
  await (await scenarioText(page)).fill(DAY_OF_200.replace("24h", "20m"));
  await page.locator(".under-way").waitFor();
  await page.locator(".under-way").waitFor({ state: "hidden", timeout: 120_000 });
  await seek(page, 19 * 60_000);
  await press(page, "Compare");
  await press(page, "One layout");
  const verdict = page.getByText(/^Since sticky keeps what it can/);
  await verdict.waitFor();
  await page.reload();
  await page.getByText("Waiting for the playground to open its scenario").waitFor();
  await verdict.waitFor({ timeout: 120_000 });
});

pageTest("a layout too large to play says so", async (page) => {
  const events = `[{ at = 0, scale = "w", to = 400 }, { at = "1s", scale = "w", to = 0 }]`;
  const text = `version = 1\nduration = "2s"\ntopics.orders = 100\nevents = ${events}`;
  await (await scenarioText(page)).fill(text);
  await page.getByRole("slider", { name: "Time" }).and(page.locator("[max='2000']")).waitFor();
  await press(page, "Compare");
  await press(page, "One layout");
  await page.getByText("401 steps × (100 partitions + 400 subscriptions) is over").waitFor();
  await assertFitsAndIsAccessible(page);
});
