// What the `install` suite asks of a binary, which it runs in an empty directory.
import { mkdtempSync, rmdirSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";

import { pageTest } from "../../browser/harness.mjs";
import { press } from "../../browser/page.mjs";
import { withScene } from "../harness/scene.mjs";

const empty = mkdtempSync(path.join(tmpdir(), "groupscope-"));
process.chdir(empty);
process.on("exit", () => {
  process.chdir(tmpdir());
  rmdirSync(empty);
});

pageTest("it serves the page and Kafka", async (page, server) => {
  await press(page, "Step");
  await withScene(server, async (scene) => {
    await scene.createTopic();
    await scene.produce(scene.producer("kafkajs"));
    scene.consumer("kafkajs");
    await scene.allRead();
    await scene.allCommitted();

    await page.getByRole("navigation").getByText("Live", { exact: true }).click();
    await page
      .locator("#live")
      .getByRole("article", { name: /^Member / })
      .waitFor();
  });
});
