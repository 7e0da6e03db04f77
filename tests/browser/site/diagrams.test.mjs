// `groupscope diagram`, as Mermaid itself and a browser read it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";

import { pageTest } from "../harness.mjs";
import { setting } from "../servers.mjs";
import { HOSTILE, NAME } from "./names.mjs";
import { example, hostPage } from "./pages.mjs";

const draw = (input, ...flags) =>
  execFileSync(setting("GROUPSCOPE_BINARY"), ["diagram", "-", ...flags], { input }).toString();

pageTest(
  "Mermaid draws every arrow, and names as text",
  hostPage("", { policy: "" }),
  async (page) => {
    await page.addScriptTag({
      path: createRequire(import.meta.url).resolve("mermaid/dist/mermaid.min.js"),
    });
    for (const [scenario, wanted] of [
      [example("crash.toml"), "Heartbeat 27 REBALANCE_IN_PROGRESS"],
      [example("kip-848.toml"), "group epoch 3"],
      [HOSTILE, NAME],
      [HOSTILE, '"></text><script>alert(1)</script>;%%{end'],
    ]) {
      const text = draw(scenario, "--mermaid");
      await page.evaluate(async (source) => {
        // Its own guard is off, so that ours is what is tested.
        window.mermaid.initialize({ securityLevel: "loose" });
        document.querySelector("main").innerHTML = (await window.mermaid.render("d", source)).svg;
      }, text);
      assert.equal(
        await page.locator(".messageText").count(),
        text.match(/^ +p\d+--?(>>|x)p\d+:/gm).length,
      );
      assert.ok((await page.locator("main text").allTextContents()).includes(wanted), wanted);
      assert.equal(await page.locator("main :is(img, script)").count(), 0);
    }
  },
);

const files = () => ({ "crash.svg": draw(example("crash.toml")), "hostile.svg": draw(HOSTILE) });

pageTest(
  "the SVG holds all its text, and follows the theme",
  hostPage("", { policy: "", files: files(), colorScheme: "dark", tolerate: /404/ }),
  async (page) => {
    for (const name of ["crash.svg", "hostile.svg"]) {
      await page.goto(name);
      const found = await page.evaluate(() => {
        const { width, height } = document.documentElement.viewBox.baseVal;
        const texts = [...document.querySelectorAll("text")];
        const isOutside = (box) =>
          box.x < 0 || box.x + box.width > width || box.y + box.height > height;
        return {
          cut: texts.filter((it) => isOutside(it.getBBox())).map((it) => it.textContent),
          markup: document.querySelectorAll("img, script, parsererror").length,
          paper: getComputedStyle(document.querySelector("rect")).color,
        };
      });
      assert.deepEqual(found, { cut: [], markup: 0, paper: "rgb(21, 25, 35)" });
    }
    assert.ok((await page.locator("text").allTextContents()).includes(`${NAME} starts`));
  },
);
