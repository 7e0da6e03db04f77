// Widgets in a real mdBook and a real MkDocs Material site, set up as the manual says.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

import { snippet } from "../../../static/js/page/snippet.js";
import { pageTest } from "../harness.mjs";
import { button } from "../page.mjs";
import { serveFiles, setting } from "../servers.mjs";
import { HOSTILE } from "./names.mjs";
import { example, scratch, shown, themed, titled } from "./pages.mjs";

// Markdown would make headings of its comments, paragraphs at its blank lines, and links of its tables.
const SCENARIO = `${example("crash.toml")}\n\n# *Not* a heading, nor _emphasis_ -- "nor" a dash.\n`;

async function figure(scenario, options, step) {
  const whole = await snippet({ scenario, step }, "", {
    form: "markdown",
    theme: "auto",
    step: "on",
    ...options,
  });
  return whole.slice(whole.indexOf("<groupscope-lab"));
}

/** Copies the tool's project, and writes the site and two chapters into it. Each starts with `head(depth)`. */
async function project(name, sources, head) {
  const dir = scratch();
  cpSync(new URL(name, import.meta.url), dir, { recursive: true });
  mkdirSync(path.join(dir, sources, "deep"), { recursive: true });
  execFileSync(setting("GROUPSCOPE_BINARY"), ["site", path.join(dir, sources, "groupscope")]);
  const first = [
    await figure(SCENARIO, { view: "sequence" }, "13s"),
    await figure(HOSTILE, { view: "bytes" }),
  ];
  const second = await figure(example("kip-848.toml"), { view: "sequence" }, "b event");
  const write = (file, text) => writeFileSync(path.join(dir, sources, file), text);
  write("first.md", `# First\n\n${head("")}Before.\n\n${first.join("\nBetween.\n\n")}\nAfter.\n`);
  write("deep/second.md", `# Second\n\n${head("../")}${second}`);
  return dir;
}

async function readFirstChapter(page) {
  const address = page.url();
  for (const [nth, text] of [SCENARIO, HOSTILE].entries()) {
    const widget = await shown(page, nth);
    assert.equal(await widget.evaluate((it) => it.scenario), text);
  }
  for (const words of ["Before.", "Between.", "After."])
    assert.ok(await page.getByText(words, { exact: true }).isVisible());
  assert.equal(await page.locator("pre:visible, main img").count(), 0);

  // Both tools turn the page or search on these keys.
  const widget = await shown(page);
  await themed(widget, "light");
  await button(widget, "Step").click();
  await page.keyboard.press("ArrowRight");
  await titled(widget, "OffsetCommit response v9");
  await button(widget, "Scenario").click();
  await widget.getByRole("textbox").press("Control+End");
  await page.keyboard.type("# spin? f/n.");
  assert.ok((await widget.getByRole("textbox").inputValue()).endsWith("# spin? f/n."));
  assert.equal(page.url(), address);
}

async function serveBook() {
  const dir = await project(
    "mdbook",
    "src",
    (up) => `<script src="${up}groupscope/embed.js"></script>\n\n`,
  );
  execFileSync(setting("GROUPSCOPE_MDBOOK"), ["build", dir], { stdio: "pipe" });
  return serveFiles({ "/book/": path.join(dir, "book") });
}

pageTest("in mdBook", { serve: serveBook, path: "first.html" }, async (page) => {
  await readFirstChapter(page);
  await page.evaluate(() => scrollTo(0, 0));
  await page.getByRole("button", { name: "Change theme" }).click();
  await page.getByRole("menuitem", { name: "Navy" }).click();
  await themed(await shown(page), "dark");
  await page.getByRole("heading", { name: "First" }).click();
  await page.keyboard.press("ArrowRight");
  await page.waitForURL(/second/);
  await titled(await shown(page), "b starts");
  await themed(await shown(page), "dark");
});

async function serveManual() {
  const dir = await project("mkdocs", "docs", () => "");
  const server = await serveFiles({ "/manual/": path.join(dir, "site") });
  const env = { ...process.env, SITE_URL: server.base };
  execFileSync(setting("GROUPSCOPE_MKDOCS_PYTHON"), ["-m", "mkdocs", "build", "--strict"], {
    cwd: dir,
    env,
    stdio: "pipe",
  });
  return server;
}

pageTest(
  "in MkDocs Material, with instant navigation",
  { serve: serveManual, path: "first/" },
  async (page, { asked }) => {
    await readFirstChapter(page);
    await page.evaluate(() => (window.isSamePage = true));
    await page.getByTitle("Go dark").click();
    await themed(await shown(page), "dark");
    await page.getByRole("link", { name: "Second" }).first().click();
    await page.getByRole("heading", { name: "Second" }).waitFor();
    await titled(await shown(page), "b starts");
    await page.goBack();
    await page.getByRole("heading", { name: "First" }).waitFor();
    await titled(await shown(page), "b is stopped");
    assert.ok(
      await page.evaluate(() => window.isSamePage),
      "the page should not have been loaded again",
    );
    assert.equal(asked.filter((it) => it.endsWith("groupscope_web_bg.wasm")).length, 1);

    // MkDocs turns every .md file into a page, so the copy of the site must do without its own.
    await page.goto("groupscope/index.html#lessons");
    await page.getByRole("heading", { name: "How consumer groups work" }).waitFor();
  },
);
