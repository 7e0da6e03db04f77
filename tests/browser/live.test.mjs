import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";

import { withConsumers } from "./consumers.mjs";
import { assertAccessible, assertFitsAndIsAccessible, pageTest } from "./harness.mjs";
import { button, choose, field, groupState, markedBytes, partitionsOf, press } from "./page.mjs";

const SERVE = ["--topic", "orders:4", "--config", "group.initial.rebalance.delay.ms=0"];
const PHONE = { viewport: { width: 390, height: 844 }, colorScheme: "dark" };
/** Long enough for several polls. */
const QUIET_MS = 1500;

const liveTest = (name, options, body) =>
  pageTest(name, { path: "/#live", serve: SERVE, ...options }, (page, server) =>
    withConsumers(server, (start) => body(page, start, server)),
  );

const live = (page) => page.locator("#live");
const clock = (page) => page.getByRole("timer").innerText();
const row = (page, name) => page.getByRole("button", { name }).last();
const card = (page, name) => page.getByRole("article", { name: `Member ${name}`, exact: true });

const stableIn = (page, generation) =>
  page
    .getByRole("group", { name: "Coordinator" })
    .filter({ has: page.locator(".Stable[aria-current]") })
    .getByText(`generation ${generation}`, { exact: true })
    .waitFor();

async function openFile(page, file) {
  const [chooser] = await Promise.all([
    page.waitForEvent("filechooser"),
    press(page, "Open a trace"),
  ]);
  await chooser.setFiles(file);
}

async function dropFile(page, name, text) {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await page.locator(".live").dispatchEvent("drop", { dataTransfer });
}

for (const [label, options] of [
  ["on a desktop", {}],
  ["on a dark phone", PHONE],
]) {
  liveTest(`a real client is watched joining, and evicted, ${label}`, options, joinAndEvict);
}

async function joinAndEvict(page, start, server) {
  await page.getByText(`kcat -b ${server.bootstrap} -G demo orders`).waitFor();
  await assertFitsAndIsAccessible(page);

  const billing = await start("billing");
  await stableIn(page, 1);
  const [, mailer] = await Promise.all([billing.nextJoin(), start("mailer")]);
  await stableIn(page, 2);
  for (const [name, { joined }] of Object.entries({ billing, mailer })) {
    await card(page, name).getByText("reading").waitFor();
    assert.deepEqual(await partitionsOf(page, name), joined.memberAssignment.orders.map(String));
  }
  await button(page, "checkout 2 members Stable").waitFor();

  const evictedId = mailer.joined.memberId;
  await row(page, /request from mailer: SyncGroup/).click();
  await live(page).locator('[data-path="member_id"]').click();
  assert.ok((await markedBytes(page)).toString().endsWith(evictedId));
  await assertFitsAndIsAccessible(page);

  await Promise.all([mailer.nextJoin(), press(page, "Evict mailer")]);
  assert.notEqual(mailer.joined.memberId, evictedId);
  await row(page, /reply to mailer: .*UNKNOWN_MEMBER_ID/).waitFor();
  await press(page, "Rebalances");
  await page
    .getByRole("list", { name: "Rebalances" })
    .getByText(/mailer.*evicted/)
    .waitFor();
}

liveTest("stepping back holds still while the group moves on", {}, async (page, start) => {
  const billing = await start("billing");
  await stableIn(page, 1);
  await page.keyboard.press("ArrowLeft");
  await button(page, "Back to now").waitFor();
  const view = async () => [await clock(page), await live(page).locator(".stage").innerText()];
  const held = await view();

  await Promise.all([billing.nextJoin(), start("mailer")]);
  await press(page, "Rebalances");
  await page.getByRole("button", { name: /^gen 2/ }).waitFor();
  assert.deepEqual(await view(), held);

  await button(page, "Back to now").press("Enter");
  await stableIn(page, 2);
  await page.getByRole("slider", { name: "Time" }).press("Home");
  assert.equal(await clock(page), "0.000 s");
  await page.getByRole("slider", { name: "Time" }).press("End");
  await button(page, "Pause").waitFor();

  await page.getByRole("checkbox", { name: "Every message" }).check();
  await page.getByRole("group", { name: "Sequence diagram" }).hover();
  await page.mouse.wheel(0, -300);
  await button(page, "Back to now").waitFor();
});

liveTest("the selection outlasts the server's trimming", {}, async (page, start) => {
  const billing = await start("billing");
  await row(page, /request from billing: SyncGroup/).click();
  await field(page, "member_id").click();
  const details = () => page.getByRole("complementary", { name: "Details" }).innerText();
  const held = await details();

  // Twice the 10,000 steps that the server keeps.
  for (let commits = 0; commits < 10_000; commits++) await billing.commit();
  await Promise.all([billing.nextJoin(), start("mailer")]);
  await button(page, "checkout 2 members Stable").waitFor();
  assert.equal(await details(), held);

  await press(page, "Back to now");
  await stableIn(page, 2);
  await page.getByText("older steps were dropped").waitFor();
});

const threeBrokers = { serve: [...SERVE, "--brokers", "3"] };
liveTest("the chosen group rebalances and moves", threeBrokers, async (page, start, server) => {
  await start("billing");
  await stableIn(page, 1);
  const auditor = await start("auditor", "audit & co");
  await press(page, "audit & co 1 member Stable");
  await card(page, "auditor").waitFor();
  assert.equal(new URL(page.url()).hash, "#live/audit%20%26%20co");
  await page.reload();
  await card(page, "auditor").waitFor();
  await Promise.all([auditor.nextJoin(), press(page, "Force rebalance")]);
  await stableIn(page, 2);

  const from = await page.getByRole("combobox", { name: "coordinator" }).inputValue();
  const to = from === "broker 1" ? 2 : 1;
  await choose(page, "coordinator", `broker ${to}`);
  await row(page, /reply to auditor: .*NOT_COORDINATOR/).waitFor();
  const { groups } = await (await fetch(`${server.origin}/api/groups`)).json();
  assert.equal(groups.find(({ id }) => id === "audit & co").coordinator, to);

  await page.getByRole("button", { name: /^audit & co/ }).press("ArrowDown");
  await card(page, "billing").waitFor();
});

liveTest("a fault is refused, cancelled or spent", { tolerate: /400/ }, async (page, start) => {
  const billing = await start("billing");
  const faults = page.getByRole("region", { name: "Faults" });
  const delay = faults.getByRole("textbox", { name: "delay in ms" });
  await delay.fill("99999999");
  await press(page, "Add fault");
  assert.match(await faults.getByRole("alert").innerText(), /refused: delay_ms is \d+ at most/);

  await choose(page, "the next", "LeaveGroup");
  await choose(page, "from", "billing");
  await delay.fill("2000");
  await delay.press("Enter");
  const pending = "The next LeaveGroup from billing waits 2 s, then fails with NOT_COORDINATOR";
  await button(page, `Cancel: ${pending}`).waitFor();
  assert.equal(await faults.getByRole("alert").count(), 0);
  await assertAccessible(page);
  await press(page, `Cancel: ${pending}`);
  await faults.getByRole("listitem").waitFor({ state: "detached" });

  await choose(page, "the next", "Heartbeat");
  await choose(page, "error", "REBALANCE_IN_PROGRESS");
  await delay.fill("");
  await Promise.all([billing.nextJoin(), press(page, "Add fault")]);
  await row(page, /reply to billing: Heartbeat 27 REBALANCE_IN_PROGRESS/).waitFor();
  await faults.getByRole("listitem").waitFor({ state: "detached" });
});

liveTest("a delay shows as a held request", {}, async (page, start) => {
  await start("billing");
  await choose(page, "error", "none");
  await page.getByRole("textbox", { name: "delay in ms" }).fill("4000");
  await press(page, "Add fault");
  await row(page, /A fault holds billing's request for 4 s/).waitFor();
  await row(page, /request from billing: Heartbeat.*held by the fault/).waitFor();
});

liveTest("the timeline shows a name whole or not at all", PHONE, async (page, start) => {
  await start("a-long-name-for-a-client");
  const label = live(page).locator(".owners span").first();
  const isShown = () =>
    label.evaluate((it) => {
      const [text, room] = [it, it.closest("foreignObject")].map((it) =>
        it.getBoundingClientRect(),
      );
      if (text.top >= room.bottom - 1) return false;
      return text.right <= room.right + 1 || "cut";
    });
  assert.equal(await isShown(), false);
  await page.setViewportSize({ width: 2400, height: 900 });
  // The bar grows as time passes.
  for (let tries = 0; tries < 200 && !(await isShown()); tries++) await sleep(100);
  assert.equal(await isShown(), true);
});

pageTest("the address leads to the Live tab, also with a damaged name", async (page) => {
  await page.getByText("A simulated group:").waitFor();
  await page.goto("/#live");
  await page.getByRole("heading", { name: "No groups yet" }).waitFor();
  await page.goBack();
  await button(page, "Play").waitFor();
  await page.goto("/#live/%E0%A4%A");
  await page.getByRole("heading", { name: "No groups yet" }).waitFor();
});

liveTest("a saved trace opens again, with no server too", {}, async (page, start) => {
  const billing = await start("billing");
  await card(page, "billing").getByText("reading").waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Save trace")]);
  const name = download.suggestedFilename();
  assert.equal(name, "checkout.trace.json");
  const buffer = await readFile(await download.path());

  await Promise.all([billing.nextJoin(), start("mailer")]);
  await stableIn(page, 2);
  await dropFile(page, name, buffer.toString());
  await stableIn(page, 1);
  await press(page, "Close");
  await stableIn(page, 2);

  // What a static host has in place of the server's answer.
  const path = new URL("../../static/server.json", import.meta.url);
  const body = await readFile(path);
  await page.route("**/server.json", (route) => route.fulfill({ body }));
  await page.reload();
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await page.getByText("This copy of the page has no server behind it.").waitFor();
  await assertAccessible(page);
  await openFile(page, { name, mimeType: "application/json", buffer });
  await stableIn(page, 1);
  assert.deepEqual(await partitionsOf(page, "billing"), ["0", "1", "2", "3"]);
  await row(page, /request from billing: JoinGroup/).click();
  assert.equal(await field(page, "group_id").locator(".value").innerText(), '"checkout"');

  const shown = await page.getByRole("complementary", { name: "Details" }).innerText();
  await dropFile(page, "cut.json", buffer.toString().slice(0, 400));
  assert.match(await page.getByRole("alert").innerText(), /^Cannot open cut\.json: .*line \d+/);
  assert.equal(await page.getByRole("complementary", { name: "Details" }).innerText(), shown);
  await assertAccessible(page);
  assert.doesNotMatch(asked.join(), /\/api\//);
});

const gone = { tolerate: /net::ERR_(CONNECTION|EMPTY_RESPONSE)/ };
liveTest("the page outlasts its server", gone, async (page, start, server) => {
  await (await start("billing")).stop();
  await button(page, "checkout 0 members Empty").waitFor();
  await row(page, /request from billing: LeaveGroup/).waitFor();
  await server.stop();
  await page.getByText("The server is not answering.").waitFor();
  assert.equal(await groupState(page), "Empty");
  assert.ok(await button(page, "Add fault").isDisabled());
  await assertAccessible(page);

  await server.start();
  await page.getByText("The server no longer has this group.").waitFor();
  await start("mailer");
  await card(page, "mailer").waitFor();
  assert.equal(await page.getByRole("status").count(), 0);
});

liveTest("the tab polls only while it shows, and shares no clicks", {}, async (page, start) => {
  await start("billing");
  await stableIn(page, 1);
  const playground = () => page.locator("#root .playground").textContent();
  const before = await playground();
  for (const name of ["Back", "Step", "Start", "Run to stable", "Rebalances", "Back to now"]) {
    await press(page, name);
  }
  assert.equal(await playground(), before);

  await press(page, "Compare");
  await page.waitForURL(/#compare$/);
  await sleep(QUIET_MS);
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await sleep(QUIET_MS);
  assert.deepEqual(asked, []);
  await Promise.all([page.waitForRequest("**/api/updates?*cursor=*"), press(page, "Live")]);
});

liveTest("names stay text, and long ones fit", PHONE, async (page, start) => {
  const markup = "<img src=x onerror=f()>";
  const first = await start(markup, markup + "g".repeat(200));
  await Promise.all([first.nextJoin(), start("x".repeat(200), markup + "g".repeat(200))]);
  await stableIn(page, 2);
  await button(page, `Evict ${markup}`).waitFor();
  await row(page, /request from x+.*: JoinGroup/).click();
  assert.equal(await page.locator("img, [style]").count(), 0);
  await assertFitsAndIsAccessible(page);
});

const clipboard = { path: "/#live", permissions: ["clipboard-read", "clipboard-write"] };
pageTest("the first command can be copied", clipboard, async (page, { bootstrap }) => {
  await press(page, "Copy");
  await button(page, "Copied").waitFor();
  assert.equal(
    await page.evaluate(() => navigator.clipboard.readText()),
    `echo hello | kcat -b ${bootstrap} -P -t orders &&\nkcat -b ${bootstrap} -G demo orders`,
  );
});

pageTest("a Live tab that cannot load says so", { tolerate: /ERR_FAILED/ }, async (page) => {
  await page.route("**/groupscope_live_bg.wasm", (route) => route.abort());
  await press(page, "Live");
  await page.getByText("The Live tab could not be loaded.").waitFor();
  await press(page, "Playground");
  assert.equal(await groupState(page), "Stable");
});

pageTest("the theme switch reaches the Live tab", { path: "/#live" }, async (page) => {
  const heading = page.getByRole("heading", { name: "No groups yet" });
  const scheme = () => heading.evaluate((it) => getComputedStyle(it).colorScheme);
  for (const expected of ["dark", "light dark"]) {
    await press(page, "Switch between light and dark");
    assert.equal(await scheme(), expected);
  }
});
