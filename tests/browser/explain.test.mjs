// The recorded runs of Apache Kafka, given to the Explain tab in each way that it takes them.
import assert from "node:assert/strict";

import { writeHollowCapture, writeLargeCapture } from "./captures.mjs";
import {
  box,
  causes,
  clear,
  drop,
  example,
  offer,
  paste,
  pick,
  recorded,
  rows,
  saved,
  settled,
  textOf,
} from "./explain.mjs";
import { assertFitsAndIsAccessible, pageTest } from "./harness.mjs";
import {
  button,
  choose,
  fetched,
  field,
  groupState,
  partitionsOf,
  press,
  scenarioText,
  simulated,
} from "./page.mjs";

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
    // A broker's log knows a KIP-848 member only by its id.
    const ids = [...new Set((await story(page)).join().match(/[\w-]{22}/g))];
    const named = (cause) => cause.replace(/[\w-]{22}/, (id) => "abcd"[ids.indexOf(id)]);
    assert.deepEqual((await story(page)).map(named), expected, `${run}'s log`);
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
    await (await page.locator(".cause button:visible").all())[0]?.click();
    await page.locator(".proof, .owners-grid, .decoded").waitFor();
    await assertFitsAndIsAccessible(page);
    await clear(page);
  }
});

const CAPTURE = recorded("java-eager/capture.pcap");

pageTest("nothing is requested while inputs are read and shown", async (page) => {
  const parts = ["readers", "inference"].map((it) => page.waitForResponse(RegExp(`${it}\\.wasm$`)));
  await press(page, "Explain");
  await Promise.all(parts);
  const asked = [];
  page.on("request", (request) => asked.push(request.url()));
  await pick(page, CAPTURE, recorded("java-eager/describe.txt"));
  await paste(page, textOf("java-eager/client-d.log"));
  await page.locator(".cause button").first().click();
  for (const view of ["Replay", "Frames", "Lines"]) await press(page, view);
  assert.deepEqual(asked, []);
});

pageTest(
  "a rehearsal opens in the Playground, and Undo brings back what was typed",
  async (page) => {
    const mine = "version = 1\ntopics.mine = oops";
    await (await scenarioText(page)).fill(mine);
    await page.getByRole("alert").waitFor();
    await pick(page, CAPTURE);
    await press(page, "Rehearse this");
    await page.getByRole("region", { name: "Assumptions" }).getByRole("listitem").first().waitFor();
    await assertFitsAndIsAccessible(page);
    const { name, buffer } = await saved(page, "Save scenario");
    assert.equal(name, "checkout.toml");

    await press(page, "Open in the Playground");
    await simulated(page);
    assert.equal(await (await scenarioText(page)).inputValue(), buffer.toString());
    await press(page, "Rebalances");
    const replayed = await page.getByRole("list", { name: "Rebalances" }).innerText();
    assert.match(replayed, /c joined[^]*b left[^]*c's session expired[^]*d missed its poll/);
    await press(page, "Compare");
    await page.getByRole("group", { name: "Timelines" }).waitFor();
    await press(page, "Playground");
    await page.getByRole("status").getByRole("button", { name: "Undo" }).click();
    assert.equal(await (await scenarioText(page)).inputValue(), mine);
  },
);

// Only the release page can show that a part lacks a function which another part would have linked.
pageTest("a KIP-848 group is rehearsed before any other part is fetched", async (page) => {
  await pick(page, recorded("java-kip848/capture.pcap"));
  await press(page, "Rehearse this");
  assert.match(await page.locator(".rehearsal pre").innerText(), /group\.protocol"? = "consumer"/);
});

pageTest("with names replaced, no view and no file holds one", async (page) => {
  const table = textOf("java-eager/describe.txt");
  // The group, the topics, a host, and the client id with which a member's id begins.
  const names = RegExp(`checkout|orders|payments|10\\.9\\.8\\.7|\\b${/ (a-\w+)/.exec(table)[1]}`);
  const exports = ["Save as JSON", "Save as trace", "Save as pcapng", "Save scenario"];
  const leaks = async () => {
    const found = [];
    for (const label of exports) {
      const { name, buffer } = await saved(page, label);
      const text = buffer.toString("latin1");
      // A trace file writes its frames in hex.
      const frames = (text.match(/\b(?:[0-9a-f]{2}){12,}\b/g) ?? []).map((it) =>
        Buffer.from(it, "hex"),
      );
      if (names.test([name, text, ...frames].join())) found.push(label);
    }
    return found;
  };
  await pick(page, CAPTURE, recorded("java-eager/client-a.log"));
  await paste(page, table.replaceAll("127.0.0.1", "10.9.8.7 "));
  const before = await rows(page);
  await press(page, "Rehearse this");
  assert.deepEqual(await leaks(), exports);

  await page.getByRole("checkbox", { name: "Replace names" }).check();
  await fetched(page);
  assert.deepEqual(await leaks(), []);
  await press(page, "Answer");
  await page.locator(".cause button").nth(1).click();
  const shown = (tab) => tab.outerHTML + tab.querySelector("textarea").value;
  for (const view of ["Answer", "Replay", "Rehearse this"]) {
    await press(page, view);
    assert.doesNotMatch(await page.locator(".explain").evaluate(shown), names, view);
  }
  const figures = (all) => all.map((row) => [row.Took, row.Moved, row.Members]);
  assert.deepEqual(figures(await rows(page)), figures(before));

  await page.getByRole("checkbox", { name: "Replace names" }).uncheck();
  assert.deepEqual(await rows(page), before);
});

pageTest("a saved trace and a saved pcapng tell the same story", async (page) => {
  await pick(page, CAPTURE);
  const story = await causes(page);
  const files = [await saved(page, "Save as trace"), await saved(page, "Save as pcapng")];
  assert.deepEqual(
    files.map(({ name }) => name),
    ["checkout.trace.json", "checkout.pcapng"],
  );
  for (const file of files) {
    await clear(page);
    await pick(page, file);
    assert.deepEqual(await causes(page), story, file.name);
  }
  await press(page, "Live");
  await page.locator(".live input").setInputFiles({ ...files[0], mimeType: "application/json" });
  await press(page, "Rebalances");
  await page.getByRole("button", { name: /c's session expired/ }).waitFor();
  const again = await saved(page, "Save as pcapng");
  await press(page, "Explain");
  await clear(page);
  await pick(page, again);
  assert.deepEqual(await causes(page), story);
});

pageTest("the Playground saves its run as pcapng", async (page) => {
  const file = await saved(page, "Save as pcapng");
  assert.equal(file.buffer.readUInt32BE(0), 0x0a0d0d0a);
  await pick(page, file);
  assert.equal((await rows(page))[0].Members, "2");
});

const MB = 1_000_000;
const LARGE_MB = process.env.GROUPSCOPE_FULL ? 200 : 40;
const large = writeLargeCapture(LARGE_MB * MB);

pageTest(
  `${LARGE_MB} MB are read with progress, between other tasks, in little memory`,
  async (page) => {
    await press(page, "Explain");
    // A timer can see the bar at a value only if the page got a turn there.
    await page.evaluate(() => {
      window.percents = new Set();
      setInterval(() => window.percents.add(document.querySelector(".entry progress")?.value));
    });
    await offer(page, [large]);
    await page.getByRole("heading", { name: "checkout" }).waitFor();
    assert.equal((await rows(page)).length, 7);
    const seen = await page.evaluate(() => window.percents.size);
    assert.ok(seen > LARGE_MB / 10, `the page got a turn at only ${seen} values`);
    const memory = await page.evaluate(async () => {
      const { default: init } = await import("./groupscope_web.js");
      return (await init()).memory.buffer.byteLength;
    });
    assert.ok(memory < 20 * MB, `wasm memory grew to ${memory} bytes`);
  },
);

pageTest("Cancel stops the reading", async (page) => {
  await press(page, "Explain");
  // Each slice waits for the test, so that the reading cannot end first.
  await page.evaluate(() => {
    const read = Blob.prototype.arrayBuffer;
    window.slices = [];
    Blob.prototype.arrayBuffer = function () {
      return new Promise((done) => window.slices.push(async () => done(await read.call(this))));
    };
  });
  await offer(page, [large]);
  await press(page, "Cancel large.pcap");
  await page.evaluate(() => window.slices[0]());
  await settled(page);
  assert.equal(await page.locator(".entry").count(), 0);
  assert.equal(await page.evaluate(() => window.slices.length), 1);
  await button(page, "Choose files").waitFor();
});

pageTest("a capture past the limit is refused before it is read", async (page) => {
  await offer(page, [writeHollowCapture(2 ** 31 + 1)]);
  assert.match(await page.getByRole("alert").innerText(), /limit of 2 GiB/);
});
