import assert from "node:assert/strict";

import { pageTest } from "./harness.mjs";

pageTest("the page starts under the server's content security policy", async (page) => {
  await page.getByRole("button", { name: "Step", exact: true }).waitFor();
  const fetched = await page.evaluate(() =>
    performance.getEntriesByType("resource").map(({ name }) => new URL(name).pathname),
  );
  assert.ok(fetched.includes("/groupscope_web_bg.wasm"), `fetched only ${fetched}`);
  assert.doesNotMatch(
    fetched.join(),
    /groupscope_live|live.css|api|server/,
    "the Live tab should wait to be shown",
  );
});
