// Times what a visitor does to the benchmarks' hour in the release page, and prints a table.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { deflateSync } from "node:zlib";

import { launchChromium } from "../browsers.mjs";
import { serveFiles, setting } from "../servers.mjs";

const FRAME_MS = 1000 / 60;
const TURNS = 200;
const scenario = readFileSync(new URL("../../../crates/bench/hour.toml", import.meta.url), "utf8");

/** In the page. Each time runs from the event until script, style and layout are done. */
async function timeAction([action, turns]) {
  const slider = document.querySelector("input[aria-label=Time]");
  const all = (selector) => [...document.querySelectorAll(selector)];
  const step = all("button").find((it) => it.textContent === "Step");
  const pick = (items, turn) => items[(turn * 7) % items.length];
  const scrub = (ms) => {
    slider.value = Math.round(ms);
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const act = {
    step: () => step.click(),
    scrub: (turn) => scrub((slider.max * ((turn * 37) % turns)) / turns),
    "select a message": (turn) => pick(all(".sequence [data-walk]"), turn).click(),
    "select a field": (turn) => pick(all(".fields [data-path]"), turn).click(),
  }[action];
  // In the middle of the restart.
  scrub(900_000);
  const times = [];
  let changes = 0;
  let hasChanged;
  const observer = new MutationObserver(() => (hasChanged = true));
  observer.observe(document.body, {
    subtree: true,
    attributes: true,
    childList: true,
    characterData: true,
  });
  for (let turn = 0; turn < turns; turn++) {
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    hasChanged = false;
    const start = performance.now();
    act(turn);
    // Yew draws in microtasks.
    for (let hop = 0; hop < 20; hop++) await null;
    document.body.getBoundingClientRect();
    times.push(performance.now() - start);
    changes += Number(hasChanged || observer.takeRecords().length > 0);
  }
  observer.disconnect();
  return { times: times.sort((a, b) => a - b), changes };
}

const server = await serveFiles({ "/": setting("GROUPSCOPE_SITE") });
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(300_000);
  const began = performance.now();
  await page.goto(
    `${server.base}#s1.${deflateSync(JSON.stringify({ scenario })).toString("base64url")}`,
  );
  await page.getByText(/^simulating, at/).waitFor();
  await page.getByText(/^simulating, at/).waitFor({ state: "detached" });
  // A run that fails gives way to the one before it.
  assert.equal(await page.getByRole("slider", { name: "Time" }).getAttribute("max"), "3600000");
  assert.equal(await page.locator(".note.bad:text-is('error'), .problem:visible").count(), 0);
  console.log(
    `\n### The page, on that hour\n\nIt has all of it ${((performance.now() - began) / 1000).toFixed(1)} s after its link is opened.\n`,
  );
  console.log("| action | median | p95 | of a 60 Hz frame |\n|---|---|---|---|");
  for (const action of ["step", "scrub", "select a message", "select a field"]) {
    const { times, changes } = await page.evaluate(timeAction, [action, TURNS]);
    assert.ok(changes > TURNS * 0.8, `${action} changed the page only ${changes} times`);
    const [median, p95] = [0.5, 0.95].map((share) => times[Math.floor(TURNS * share)]);
    const mark = p95 > FRAME_MS ? "**" : "";
    console.log(
      `| ${action} | ${median.toFixed(1)} ms | ${p95.toFixed(1)} ms | ${mark}${Math.round((100 * p95) / FRAME_MS)}%${mark} |`,
    );
  }
} finally {
  await browser.close();
  await server.stop();
}
