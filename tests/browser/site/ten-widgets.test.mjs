import assert from "node:assert/strict";

import { pageTest } from "../harness.mjs";
import { button } from "../page.mjs";
import { hostPage, lab, shown, title, titled } from "./pages.mjs";

const VIEWS = ["sequence", "bytes", "timeline", "playground", "sequence"];
const scenario = (n) => `version = 1\ntopics.t = ${n + 1}\nevents = [{ at = 0, start = "w${n}" }]`;
const ten = Array.from({ length: 10 }, (_, n) =>
  lab(`view="${VIEWS[n % 5]}" step="start"`, scenario(n)),
);

pageTest(
  "ten widgets under a strict policy load the module once, and keep their own state",
  hostPage(`<div class="far">${ten.join("")}</div>`),
  async (page, { asked }) => {
    await page.waitForFunction(() => document.querySelector("groupscope-lab").shadowRoot);
    await page.evaluate(
      () => new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50))),
    );
    assert.deepEqual(
      asked.filter((it) => /groupscope\/.*\.(js|wasm|css)$/.test(it)),
      ["/blog/groupscope/embed.js"],
    );

    for (let n = 0; n < 10; n++) {
      const widget = await shown(page, n);
      for (let steps = 0; steps < n % 4; steps++) await button(widget, "Step").click();
    }
    await button(await shown(page, 4), "Add consumer").click();
    await titled(await shown(page, 4), "a starts");

    const titles = (n) => [
      "The cluster is up",
      `w${n} starts`,
      "FindCoordinator request v6",
      "FindCoordinator response v6",
    ];
    for (const n of [0, 1, 2, 3, 5, 6, 7, 8, 9]) {
      const widget = await shown(page, n);
      assert.equal(await title(widget), titles(n)[n % 4]);
      assert.equal(await widget.evaluate((it) => it.scenario), `${scenario(n)}\n`);
    }
    const fetched = asked.filter((it) => /\.(wasm|css)$/.test(it));
    assert.deepEqual(fetched, [...new Set(fetched)]);
    assert.ok(fetched.includes("/blog/groupscope/groupscope_web_bg.wasm"));
  },
);
