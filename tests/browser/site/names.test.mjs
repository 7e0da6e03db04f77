// A name that is markup stays text: in a link, a widget, a capture and whatever is saved.
import assert from "node:assert/strict";
import { deflateSync } from "node:zlib";

import * as explain from "../explain.mjs";
import { pageTest, withPage } from "../harness.mjs";
import { press, results } from "../page.mjs";
import { HOSTILE, NAME } from "./names.mjs";
import { hostPage, shown } from "./pages.mjs";

const place = { scenario: HOSTILE, step: `0s ${NAME} JoinGroup request`, field: `"]${NAME}` };
const path = `./#s1.${deflateSync(JSON.stringify(place)).toString("base64url")}`;

/** No policy stands behind the static site, so markup that got in would show as elements. */
async function assertIsText(page, where) {
  await where.getByText(NAME).filter({ visible: true }).first().waitFor();
  assert.equal(await page.locator("img, script:not([src])").count(), 0);
}

pageTest("in every tab, and in what they save", { path }, async (page) => {
  await assertIsText(page, page.locator(".story"));
  await press(page, "Rebalances");
  await assertIsText(page, page.locator(".side"));
  await (await results(page, "Costs")).waitFor();
  await assertIsText(page, page.locator(".setup"));
  const capture = await explain.saved(page, "Save as pcapng");
  assert.equal(capture.name, "img-src-x-onerror-alert-1.pcapng");

  await press(page, "Compare");
  await page.getByRole("group", { name: "Timelines" }).waitFor();
  await assertIsText(page, page.locator(".whole"));
  const svg = await explain.saved(page, "Save SVG");
  const parsed = await page.evaluate((text) => {
    const picture = new DOMParser().parseFromString(text, "image/svg+xml");
    return [
      picture.querySelectorAll("img, script, parsererror").length,
      picture.documentElement.textContent,
    ];
  }, svg.buffer.toString());
  assert.equal(parsed[0], 0);
  assert.ok(parsed[1].includes(NAME));
  await press(page, "One layout");
  await assertIsText(page, page.locator(".results"));

  await explain.pick(page, { name: `${NAME}.pcapng`, buffer: capture.buffer });
  await assertIsText(page, page.locator(".inputs"));
  assert.equal(JSON.parse((await explain.saved(page, "Save as JSON")).buffer).group, NAME);
  for (const view of ["Answer", "Replay", "Rehearse this"]) {
    await press(page, view);
    await assertIsText(page, page.locator(".views"));
  }
  await page.goto(`./#${NAME}`);
  await page.getByRole("alert").getByText("This link is damaged").waitFor();
});

pageTest(
  "in the Embed button's snippet, and in the widget that it makes",
  { path },
  async (page) => {
    await assertIsText(page, page.locator(".story"));
    await press(page, "Embed");
    await page.getByRole("dialog").waitFor();
    const snippet = await page.getByRole("textbox", { name: "Snippet" }).inputValue();
    await withPage(hostPage(snippet, { policy: "" }), async (host) => {
      const widget = await shown(host);
      await assertIsText(host, widget.locator(".story"));
      assert.equal(await widget.evaluate((it) => it.scenario), HOSTILE);
    });
  },
);
