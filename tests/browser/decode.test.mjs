import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { box, example, override, paste as pasteText } from "./explain.mjs";
import { assertAccessible, pageTest } from "./harness.mjs";
import { button, field, markedBytes, press } from "./page.mjs";

const fixture = (name) =>
  readFileSync(new URL(`../fixtures/join-capture/${name}`, import.meta.url), "utf8");
const bareFrames = fixture("frames.hex").trim().split("\n");

const id = (uuid) => `"this_is_client_id-${uuid}"`;
const lone = id("cfd82bc6-319a-4dd1-89b8-dd463528de43");
const leader = id("af1aa262-fb1e-4130-b488-bb7bb7b30f2f");
const request = {
  group_id: '"my-consumer-group"',
  session_timeout_ms: "45000",
  rebalance_timeout_ms: "300000",
  "protocols[0].name": '"range"',
  "protocols[1].name": '"roundrobin"',
  "protocols[1].metadata.version": "3",
  "protocols[1].metadata.topics": '["test-topic"]',
  "protocols[1].metadata.user_data": "empty",
  "protocols[1].metadata.rack_id": '""',
};
const sixth = { generation_id: "6", protocol_name: '"range"', leader };
const readings = {
  "one-consumer": [
    ["request", { ...request, header: "correlation 2", member_id: '""' }],
    ["response", { error_code: "79 MEMBER_ID_REQUIRED", generation_id: "-1", member_id: lone }],
    ["request", { ...request, header: "correlation 3", member_id: lone }],
    [
      "response",
      { generation_id: "3", protocol_name: '"range"', leader: lone, "members[0].member_id": lone },
    ],
  ],
  "three-consumers": [
    ["response", { ...sixth, member_id: leader, members: "3 items" }],
    ["response", { ...sixth, members: "[]" }],
    ["response", { ...sixth, members: "[]" }],
  ],
};

async function paste(page, text) {
  await pasteText(page, text);
  await press(page, "Frames");
}

for (const form of ["tcpdump", "one-line"]) {
  pageTest(`the seven captured packets read rightly from the ${form} form`, async (page) => {
    const expectedBytes = bareFrames.values();
    for (const [capture, frames] of Object.entries(readings)) {
      await paste(page, fixture(`${capture}.${form}.txt`));
      const list = page.getByRole("group", { name: "Frames", exact: true }).getByRole("button");
      assert.equal(await list.count(), frames.length);
      for (const [index, [direction, values]] of frames.entries()) {
        await list.nth(index).click();
        await page.getByRole("heading", { name: `JoinGroup ${direction} v5` }).waitFor();
        for (const [path, value] of Object.entries(values)) {
          assert.equal(await field(page, path).locator(".value").innerText(), value, path);
        }
        assert.equal(await page.getByRole("alert").count(), 0);
        assert.equal(await page.evaluate(bytesOfEachLeaf), expectedBytes.next().value);
      }
    }
  });
}

/** Clicks every field in turn, and joins what the leaves mark: the frame, if each byte is in one. */
async function bytesOfEachLeaf() {
  const view = document.querySelector(".decoded");
  let hex = "";
  for (let row = view.querySelector(".field"); row; row = row.nextElementSibling) {
    if (row.getAttribute("aria-expanded") === "true") continue;
    row.click();
    await new Promise((drawn) => setTimeout(drawn));
    if (row.hasAttribute("aria-expanded")) continue;
    hex += [...view.querySelectorAll(".octets mark")].map((mark) => mark.textContent).join("");
  }
  return hex;
}

pageTest("a long list of fields leaves all the bytes in view", async (page) => {
  await paste(page, fixture("three-consumers.tcpdump.txt"));
  await button(page, "1 JoinGroup response v5 leader 423 bytes").waitFor();
  const hidden = (view) => view.scrollHeight - view.clientHeight;
  assert.equal(await page.locator(".decoded .hex").evaluate(hidden), 0);
  assert.equal(await page.locator("html").evaluate(hidden), 0);
});

pageTest("a byte selects its field", { colorScheme: "dark" }, async (page) => {
  await example(page, "Bytes");
  await press(page, "Frames");
  await page.locator(".decoded .octets [data-offset='40']").click();
  assert.equal(await field(page, "group_id").getAttribute("aria-pressed"), "true");
  assert.equal((await markedBytes(page)).toString(), "\0\x11my-consumer-group");
  await assertAccessible(page);
});

pageTest("text that is not bytes is refused at its place, and stays", async (page) => {
  await pasteText(page, "0000 000a\n0012 zz00");
  assert.match(await page.getByRole("alert").innerText(), /^line 2, column 6: /);
  await press(page, "Playground");
  await button(page, "Step").waitFor();
  await press(page, "Explain");
  assert.match(await box(page).inputValue(), /zz00/);
});

pageTest("the reading, the form and the kind can each be overridden", async (page) => {
  await paste(page, Buffer.from(bareFrames[1], "hex").toString("base64"));
  await page.getByRole("heading", { name: /^JoinGroup response/ }).waitFor();
  assert.match(await page.locator(".entry").innerText(), /base64/);
  await press(page, "Read Paste 1 as something else");
  await override(page, "Read as", "Heartbeat response v1");
  await page.getByRole("heading", { name: "Heartbeat response v1" }).waitFor();
  await page.getByText("Read as you chose.").waitFor();
  await override(page, "Read as", "whatever fits");
  await override(page, "Written as", "hex");
  assert.match(await page.getByRole("alert").innerText(), /^line 1, column/);
  await override(page, "Kind", "a pcap or pcapng capture");
  assert.match(await page.getByRole("alert").innerText(), /capture/);
  await override(page, "Kind", "whatever fits");
  await page.getByRole("heading", { name: /^JoinGroup response/ }).waitFor();
});

pageTest("a long list of frames is shown a page at a time", async (page) => {
  await paste(page, `${bareFrames[0]}\n`.repeat(250));
  const list = page.getByRole("group", { name: "Frames", exact: true }).getByRole("button");
  assert.equal(await list.count(), 100);
  await press(page, "Last");
  assert.equal(await list.count(), 50);
  assert.match(await list.last().innerText(), /^250/);
});
