// The recorded runs of Apache Kafka, given to the Explain tab in each way that it takes them.
import assert from "node:assert/strict";

import {
  box,
  causes,
  clear,
  drop,
  example,
  paste,
  pick,
  recorded,
  rows,
  settled,
  textOf,
} from "./explain.mjs";
import { assertFitsAndIsAccessible, pageTest } from "./harness.mjs";
import { button, choose, field, groupState, partitionsOf, press } from "./page.mjs";

// What each run's scenario.toml did to the group.
const [b, c, d] = ["b left", "c's session expired", "d missed its poll interval"];
const again = "a member freed partitions";
const STORIES = {
  "java-eager": ["a joined", "c joined", b, c, "d joined", d, "d joined"],
  "java-cooperative": [
    ...["a joined", "c joined", again, b, c],
    ...["d joined", again, d, "d joined", again],
  ],
  "java-kip848": ["a joined", "b joined", "c joined", b, c, "d joined", "d left", "d joined"],
};

const story = async (page) =>
  (await causes(page)).map((it) => it.replace(/^\w freed partitions for others$/, again));

pageTest("each capture and each broker's log tells its run's story", async (page) => {
  for (const [run, expected] of Object.entries(STORIES)) {
    await pick(page, recorded(`${run}/capture.pcap`));
    assert.match(await page.locator(".entry").innerText(), /pcap capture/);
    assert.deepEqual(await story(page), expected, `${run}'s capture`);
    await clear(page);
    await paste(page, textOf(`${run}/broker.log`));
    assert.deepEqual(await story(page), expected, `${run}'s log`);
    await clear(page);
  }
});

pageTest("a client's log, added and removed, tells a missed poll from a stop", async (page) => {
  await drop(page, "java-kip848/capture.pcap");
  assert.equal((await causes(page))[6], "d left");
  assert.match(await page.getByRole("region", { name: "Notes" }).innerText(), /missed poll/);
  await drop(page, "java-kip848/client-b.log", "java-kip848/client-d.log");
  const told = await causes(page);
  assert.deepEqual([told[3], told[6]], [b, d]);
  await press(page, "Remove client-d.log");
  await settled(page);
  assert.equal((await causes(page))[6], "d left");
});

pageTest("a second paste joins the first", async (page) => {
  await paste(page, textOf("java-kip848/broker.log"));
  await press(page, "Another paste");
  assert.equal(await box(page).inputValue(), "");
  await paste(page, textOf("java-kip848/client-d.log"));
  assert.equal(await page.locator(".entry").count(), 2);
  assert.equal((await causes(page))[6], d);
});

pageTest("what a broker's log does not show is unknown", async (page) => {
  await paste(page, textOf("java-eager/broker.log"));
  assert.deepEqual(
    new Set((await rows(page)).slice(1).map((it) => it.Moved)),
    new Set(["unknown"]),
  );
  await press(page, "Replay");
  assert.doesNotMatch(await page.locator(".replay").innerText(), /\d moved|owns nothing|unread/);
});

pageTest("a table gives the layout, also as UTF-16 from PowerShell", async (page) => {
  for (const name of ["describe.txt", "describe-members.txt"]) {
    const text = `\ufeff${textOf(`java-eager/${name}`).replaceAll("\n", "\r\n")}`;
    await pick(page, { name, buffer: Buffer.from(text, "utf16le") });
    await page.getByRole("heading", { name: "checkout" }).waitFor();
    assert.deepEqual(await partitionsOf(page, "a"), ["0", "1", "2", "0", "1"]);
    assert.deepEqual(await partitionsOf(page, "d"), ["3", "4", "5", "2"]);
    await clear(page);
  }
});

pageTest("a row leads to its frame, and into the replay, by keyboard", async (page) => {
  await pick(page, recorded("java-eager/capture.pcap"));
  const link = page.locator(".cause", { hasText: b }).getByRole("button");
  const packet = await link.innerText();
  await link.press("Enter");
  await page.getByRole("heading", { name: /^LeaveGroup request/ }).waitFor();
  assert.equal(await field(page, "group_id").locator(".value").innerText(), '"checkout"');
  await assertFitsAndIsAccessible(page);

  await button(page, `capture.pcap, ${packet}`).press("Enter");
  assert.match(
    await page.locator(".decoded .story").innerText(),
    RegExp(`^${packet}\\b[^]*LeaveGroup`),
  );
  await assertFitsAndIsAccessible(page);
  await press(page, "Answer");
  await button(page, "Replay from here").press("Enter");
  assert.equal(await groupState(page), "PreparingRebalance");
  await page.keyboard.press("Shift+ArrowRight");
  assert.equal(await groupState(page), "Stable");
  // Range over two members: six partitions of orders, and three of payments.
  assert.deepEqual(await partitionsOf(page, "c"), ["3", "4", "5", "2"]);
  await assertFitsAndIsAccessible(page);

  await box(page).press("ArrowLeft");
  assert.ok(await box(page).evaluate((it) => it === document.activeElement));
});

pageTest("a row leads to its line, among its neighbours", async (page) => {
  const text = textOf("java-eager/broker.log");
  await paste(page, `${"noise\n".repeat(1000)}${text}`);
  const link = page.locator(".cause", { hasText: c }).getByRole("button");
  const number = Number(/^line (\d+)$/.exec(await link.innerText())[1]);
  const lines = text.split("\n").slice(number - 1003, number - 998);
  assert.match(lines[2], /c-[-0-9a-f]+ .*heartbeat expiration/);
  await link.click();
  assert.deepEqual(await page.locator(".excerpt p > :last-child").allTextContents(), lines);
  await press(page, `Paste 1, line ${number}`);
  const whole = page.getByRole("group", { name: "Lines", exact: true });
  assert.equal(await whole.locator("[aria-current] > :last-child").textContent(), lines[2]);
  assert.ok((await whole.locator("p").count()) <= 200);
});

pageTest("groups can be picked, and markup in a name stays text", async (page) => {
  const name = "<img/src=x/onerror=alert(1)>";
  const other = textOf("java-kip848/broker.log").replaceAll("checkout", name);
  await paste(page, textOf("java-eager/broker.log") + other);
  for (const [group, run] of [
    ["checkout", "java-eager"],
    [name, "java-kip848"],
  ]) {
    await choose(page, "Group", group);
    await page.getByRole("heading", { name: group, exact: true }).waitFor();
    assert.equal((await rows(page)).length, STORIES[run].length);
  }
  for (const view of ["Replay", "Lines", "Rehearse this"]) {
    await press(page, view);
    assert.equal(await page.locator("img, [style]").count(), 0, view);
  }
});

const phone = { viewport: { width: 390, height: 844 }, colorScheme: "dark" };

pageTest("the examples fit a phone, and are fetched only when asked for", phone, async (page) => {
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await press(page, "Explain");
  await assertFitsAndIsAccessible(page);
  assert.doesNotMatch(asked.join(), /examples/);
  for (const title of ["A capture", "A broker's log", "A table", "Bytes"]) {
    await example(page, title);
    assert.equal(await page.getByRole("alert").count(), 0, title);
    await (await page.locator(".cause button").all())[0]?.click();
    await page.locator(".proof, .owners-grid").waitFor();
    await assertFitsAndIsAccessible(page);
    await clear(page);
  }
});
