// What leaves the Explain tab: rehearsals and files, and nothing else.
import assert from "node:assert/strict";

import { causes, clear, paste, pick, recorded, rows, saved, textOf } from "./explain.mjs";
import { assertFitsAndIsAccessible, pageTest } from "./harness.mjs";
import { button, fetched, press, scenarioText, simulated } from "./page.mjs";

const CAPTURE = recorded("java-eager/capture.pcap");

pageTest("nothing is requested while inputs are read and shown", async (page) => {
  await press(page, "Explain");
  await button(page, "Choose files").waitFor();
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

pageTest("with names replaced, no view and no file holds one", async (page) => {
  const table = textOf("java-eager/describe.txt");
  // The group, the topics, a host and a member's id.
  const names = RegExp(`checkout|orders|payments|10\\.9\\.8\\.7|${/ a-(\w+)/.exec(table)[1]}`);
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
