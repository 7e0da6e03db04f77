// Aeron's schemes, as a tab and as a widget.
import assert from "node:assert/strict";

import { assertFitsAndIsAccessible, pageTest } from "../harness.mjs";
import { button, choose, field, markedBytes, press } from "../page.mjs";
import { NAME } from "./names.mjs";
import { example, hostPage, lab, shown, titled } from "./pages.mjs";

const row = (scope, name) => scope.getByRole("row", { name: new RegExp(`^${name}`) });
const cell = (scope, name, label) => row(scope, name).locator(`[data-label="${label}"]`);
const archive = (scope) => scope.getByRole("checkbox", { name: "Archive" });

pageTest(
  "without Archive a worker loses what it missed, and a link keeps that",
  { path: "./#schemes" },
  async (page) => {
    assert.equal(await cell(page, "Static partitions", "lost").innerText(), "0");
    assert.equal(new URL(page.url()).hash, "#schemes");
    await row(page, "Replicated log model").waitFor();
    await archive(page).click();
    await row(page, "Replicated log").getByText("Not played").waitFor();
    await page
      .getByRole("article", { name: "Static partitions" })
      .locator(".lost rect")
      .first()
      .click({ force: true });
    await page.locator(".letter dd").nth(1).getByText("lost").waitFor();
    const heading = await page.locator(".letter h2").innerText();

    await press(page, "Playground");
    await button(page, "Step").waitFor();
    await page.goBack();
    await page.waitForURL(/#schemes\/s1\./);
    const link = page.url();
    await page.goto("about:blank");
    await page.goto(link);
    await titled(page, heading);
    assert.equal(await archive(page).isChecked(), false);
    await press(page, "Embed");
    assert.match(
      await page.getByRole("textbox", { name: "Snippet" }).inputValue(),
      /view="schemes"[^]*archive = false/,
    );
  },
);

pageTest("a message's frames are in the inspector", { path: "./#schemes" }, async (page) => {
  await choose(page, "Example", "Frames and positions");
  await page.getByText("from position 0 to 64").waitFor();
  await field(page, "frame_length").click();
  assert.equal((await markedBytes(page)).toString("hex"), "21000000");
  await page.getByRole("slider", { name: "Message" }).fill("41");
  await page.getByText(/takes 6 fragments, after [\d,]+ bytes that pad the term/).waitFor();
  await page.goBack();
  await page.getByText("4,500 messages").waitFor();
});

pageTest(
  "a faulty text keeps the last run, and a name stays text",
  { path: "./#schemes" },
  async (page) => {
    await press(page, "Scenario");
    const text = page.getByRole("textbox", { name: "Scenario text" });
    const good = await text.inputValue();
    await text.fill(good.replace("shards", "shard"));
    await page.getByRole("alert").getByText("did you mean").waitFor();
    await page.reload();
    await page.getByText("The views still show the last good run.").waitFor();
    await text.fill(good.replaceAll('"d"', `"${NAME}"`));
    await page.getByText(`No shard is left for ${NAME}.`).waitFor();
    assert.equal(await page.locator("img").count(), 0);
  },
);

// Only the release page can show that an example calls code that it has not fetched.
pageTest("every example plays", { path: "./#schemes" }, async (page) => {
  await row(page, "Broadcast").waitFor();
  const titles = await page
    .getByRole("combobox", { name: "Example" })
    .locator("option")
    .allInnerTexts();
  assert.equal(titles.length, 6);
  for (const title of titles) {
    await choose(page, "Example", title);
    await page.locator(".schemes[aria-busy=false]").waitFor();
  }
});

pageTest(
  "a widget has its own switch, and says what is wrong with its text",
  hostPage(
    lab('view="schemes"', example("schemes/crash.toml")) +
      lab('view="schemes" title="wrong"') +
      lab('title="wrong too"', example("schemes/crash.toml")),
  ),
  async (page) => {
    const widget = await shown(page);
    await archive(widget).click();
    await row(widget, "Replicated log").getByText("Not played").waitFor();
    assert.match(await widget.evaluate((it) => it.scenario), /archive = false/);
    assert.match(
      await widget.getByRole("link", { name: "Open in Schemes" }).getAttribute("href"),
      /#schemes\/s1\./,
    );
    await (await shown(page, 1)).getByText("the scenario has no kind").waitFor();
    await (await shown(page, 2)).getByText("this scenario is of kind schemes").waitFor();
    await assertFitsAndIsAccessible(page);
  },
);

pageTest(
  "a lesson's scenario opens in the tab, and Back keeps it",
  { path: "./#lessons/aeron" },
  async (page) => {
    await button(page, "Open in Schemes").first().click();
    await page.waitForURL(/#schemes\/s1\./);
    await page.goBack();
    await page.goForward();
    await page
      .getByText(/^2,000 messages/)
      .filter({ visible: true })
      .waitFor();
    await page.getByRole("combobox", { name: "Example" }).waitFor();
  },
);
