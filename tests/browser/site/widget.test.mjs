// <groupscope-lab> and its iframe form, in a writer's page.
import assert from "node:assert/strict";

import { assertFitsAndIsAccessible, pageTest, withPage } from "../harness.mjs";
import { button, choose, field, markedBytes, openExample, press } from "../page.mjs";
import { example, hostPage, lab, shown, themed, title, titled } from "./pages.mjs";

const set = (widget, name, value) =>
  widget.evaluate((it, pair) => it.setAttribute(...pair), [name, value]);

/** Returns a function that waits for that many events, and gives them. */
async function listen(page) {
  await page.evaluate(() => {
    window.heard = [];
    for (const name of ["ready", "step", "field", "change", "error"]) {
      addEventListener(`groupscope-${name}`, ({ detail }) =>
        window.heard.push({ name, ...detail }),
      );
    }
  });
  return async (count) => {
    await page.waitForFunction((least) => window.heard.length >= least, count);
    return page.evaluate(() => window.heard.splice(0));
  };
}

const everyView = ["sequence", "bytes", "timeline", "compare", "playground"].map((view) =>
  lab(`view="${view}" title="${view}"`),
);
everyView.push(
  lab(
    'view="bytes" step="frame 2" field="error_code" title="capture"',
    example("first-join.tcpdump.txt"),
  ),
);

for (const width of [1440, 390]) {
  pageTest(
    `every view fits its column at ${width} px`,
    hostPage(everyView.join(""), { viewport: { width, height: 900 } }),
    async (page) => {
      for (const nth of everyView.keys()) {
        const views = (await shown(page, nth)).locator(".lab");
        assert.equal(await views.evaluate((it) => it.scrollWidth - it.clientWidth), 0);
      }
      assert.equal((await markedBytes(await shown(page, 5))).toString("hex"), "004f");
      assert.equal(await title(await shown(page, 1)), "JoinGroup request v9");
      assert.equal(await (await shown(page, 2)).getByRole("timer").innerText(), "90.000 s");
      await page.getByRole("group", { name: "Timelines" }).waitFor();
      const inherited = await page
        .locator(".story")
        .first()
        .evaluate((it) => getComputedStyle(it).textTransform);
      assert.equal(inherited, "none");
      await assertFitsAndIsAccessible(page);
    },
  );
}

pageTest(
  "it tells of steps, fields and changes, and follows its attributes",
  hostPage(`<div class="far">${lab('step="13s b LeaveGroup request"')}</div>`),
  async (page) => {
    const heard = await listen(page);
    const widget = await shown(page);
    const [ready] = await heard(1);
    assert.deepEqual(
      [ready.name, ready.step, ready.timeMs],
      ["ready", "13.004s b LeaveGroup request", 13004],
    );

    await button(widget, "Bytes").click();
    await field(widget, "group_id").click();
    await page.keyboard.press("ArrowRight");
    const [selected, stepped] = await heard(2);
    assert.deepEqual([selected.name, selected.field], ["field", "group_id"]);
    assert.deepEqual([stepped.name, stepped.title], ["step", "LeaveGroup response v5"]);
    assert.match(stepped.narration, /out of the group/);

    await set(widget, "step", "1");
    assert.equal((await heard(1))[0].title, "a starts");
    await button(widget, "Add consumer").click();
    assert.match((await heard(2))[0].scenario, /start = "d"/);
    await button(widget, "Reset").click();
    await titled(widget, "a starts");
    assert.equal(await widget.evaluate((it) => it.scenario), example("crash.toml"));
    await widget.evaluate(
      (it) => (it.scenario = "version = 1\ntopics.t = 1\nevents = [{ at = 0, start = 'z' }]"),
    );
    await titled(widget, "z starts");
  },
);

pageTest(
  "it keeps its keys from the host, and opens in the playground where it stands",
  hostPage(lab("")),
  async (page) => {
    await page.evaluate(() => addEventListener("keydown", ({ key }) => (document.title += key)));
    const widget = await shown(page);
    await widget.locator(".outlook").click();
    for (const key of ["ArrowRight", "ArrowRight", "ArrowLeft", "s"])
      await page.keyboard.press(key);
    await titled(widget, "b is stopped");
    await page.getByRole("heading", { name: "A post" }).click();
    await page.keyboard.press("ArrowRight");
    assert.equal(await page.title(), "A postArrowRight");

    await page.goto(
      await widget.getByRole("link", { name: "Open in playground" }).getAttribute("href"),
    );
    await titled(page, "b is stopped");
    await button(page, "Embed").waitFor();
  },
);

pageTest(
  "its theme follows the host unless it is forced",
  hostPage(lab("") + lab('theme="light"')),
  async (page) => {
    const [follower, forced] = [await shown(page), await shown(page, 1)];
    await themed(follower, "light");
    await page.evaluate(() => document.body.classList.add("night"));
    await themed(follower, "dark");
    await themed(forced, "light");
    await assertFitsAndIsAccessible(page);
    await set(forced, "theme", "dark");
    await themed(forced, "dark");

    await forced.evaluate(({ style }) => {
      style.setProperty("--groupscope-accent", "rgb(1, 2, 3)");
      style.setProperty("--groupscope-height", "500px");
    });
    assert.equal(
      await button(forced, "Step").evaluate((it) => getComputedStyle(it).backgroundColor),
      "rgb(1, 2, 3)",
    );
    assert.equal((await forced.boundingBox()).height, 500);
  },
);

pageTest(
  "a read-only one steps, and offers no way to change it",
  hostPage(lab("readonly") + lab('readonly view="playground"')),
  async (page) => {
    for (const [nth, tab] of ["Scenario", "Scenario text"].entries()) {
      const widget = await shown(page, nth);
      await button(widget, "Step").click();
      await titled(widget, "b is stopped");
      await button(widget, tab).click();
      await widget.getByRole("group", { name: "Scenario text" }).waitFor();
      assert.equal(await widget.getByRole("textbox").count(), 0);
      assert.equal(await widget.getByRole("button", { name: /Add|Kill|1 min/ }).count(), 0);
    }
  },
);

pageTest(
  "removing one stops it and frees its run, and moving one keeps its place",
  hostPage(lab("")),
  async (page) => {
    const widget = await shown(page);
    await button(widget, "Step").click();
    await titled(widget, "b is stopped");
    await widget.evaluate((it) => it.parentNode.prepend(it));
    await titled(await shown(page), "b is stopped");

    const { timers, growth } = await page.evaluate(async () => {
      const running = new Set();
      const [start, clear] = [setInterval, clearInterval];
      window.setInterval = (...all) => [...running.add(start(...all))].at(-1);
      window.clearInterval = (id) => running.delete(id) && clear(id);
      const { memory } = await (await import("./groupscope/groupscope_web.js")).default();
      const first = document.querySelector("groupscope-lab");
      const [timers, sizes] = [[], []];
      for (let round = 0; round < 30; round++) {
        const copy = first.cloneNode(true);
        first.before(copy);
        copy.scrollIntoView();
        await new Promise((done) => copy.addEventListener("groupscope-ready", done));
        copy.shadowRoot.querySelector("[aria-keyshortcuts=p]").click();
        await new Promise((done) => setTimeout(done));
        timers.push(running.size);
        copy.remove();
        await new Promise((done) => setTimeout(done));
        timers.push(running.size);
        sizes.push(memory.buffer.byteLength);
      }
      return { timers, growth: sizes.at(-1) - sizes[5] };
    });
    assert.equal(timers.join(""), "10".repeat(30));
    // Yew keeps about 5 KB for each root that it has had.
    assert.ok(growth < 24 * 20_000, `${growth} bytes in 24 rounds`);
  },
);

const utf16 = Buffer.from(`\ufeff${example("crash.toml").replaceAll("\n", "\r\n")}`, "utf16le");
const mistakes = [
  [lab("", "version = 1\n\n[topics]\norders = many"), /line 4.*orders = many/s],
  [lab('view="graph"'), /view="graph" is not one of sequence/],
  [lab('view="bytes"', "00 00 00 0a 00 12 zz 00"), /neither a scenario nor Kafka's bytes/],
  ['<groupscope-lab src="gone.toml"></groupscope-lab>', /"gone.toml" could not be loaded.*404/],
  ["<groupscope-lab></groupscope-lab>", /has no scenario/],
  ["<groupscope-lab>version = 1<h1>a comment</h1></groupscope-lab>", /Markdown has changed/],
];

pageTest(
  "it reads a file or bare text, and names a writer's mistake",
  hostPage(
    `<div class="far">${mistakes.map(([html]) => html).join("")}<groupscope-lab src="a.toml"></groupscope-lab>
     <groupscope-lab>${example("crash.toml").replaceAll("\n", "\n    ")}</groupscope-lab></div>`,
    { files: { "a.toml": utf16 }, tolerate: /404/ },
  ),
  async (page) => {
    const heard = await listen(page);
    for (const [nth, [, complaint]] of mistakes.entries()) {
      const widget = page.locator("groupscope-lab").nth(nth);
      await widget.scrollIntoViewIfNeeded();
      assert.match(await widget.getByRole("alert").innerText(), complaint);
    }
    for (const nth of [0, 1])
      await titled(await shown(page, mistakes.length + nth), "SyncGroup response v5");
    const errors = (await heard(mistakes.length + 2)).filter(({ name }) => name === "error");
    assert.equal(errors.length, mistakes.length);
    assert.ok(errors.some(({ line, column }) => line === 4 && column === 10));
  },
);

pageTest("the Embed button's snippets show the moment that they were made at", async (page) => {
  await openExample(page, "A crash and a clean stop");
  await press(page, "Step");
  await press(page, "Embed");
  await page.getByRole("checkbox", { name: "Read-only" }).check();
  const snippet = page.getByRole("textbox", { name: "Snippet" });
  const html = await snippet.inputValue();
  await choose(page, "For", "an iframe");
  await page.waitForFunction(() =>
    document.querySelector("#embed-dialog textarea").value.startsWith("<iframe"),
  );

  await withPage(hostPage(html + (await snippet.inputValue())), async (host) => {
    await host.evaluate(() =>
      addEventListener("message", ({ data }) => (document.title = data.detail.title)),
    );
    await titled(await shown(host), "b is stopped");
    await host.locator("iframe").scrollIntoViewIfNeeded();
    const frame = host.frameLocator("iframe");
    await titled(frame, "b is stopped");
    assert.equal(await button(frame, "Add consumer").count(), 0);
    await button(frame, "Step").click();
    await host.waitForFunction(() => document.title === "OffsetCommit request v9");
  });
});

pageTest(
  "two attributes that are set together both hold, and a wrong step is named",
  hostPage(
    lab('view="bytes"') + lab('view="bytes" step="frame 9"', example("first-join.tcpdump.txt")),
  ),
  async (page) => {
    const widget = await shown(page);
    await widget.evaluate((it) => {
      it.setAttribute("step", "b LeaveGroup request");
      it.setAttribute("field", "group_id");
    });
    await widget.getByRole("heading", { name: /^LeaveGroup request/ }).waitFor();
    await widget.locator(".octets mark").first().waitFor();
    await (await shown(page, 1)).getByText("frame 9 is not one of frame 1 to").waitFor();
  },
);
