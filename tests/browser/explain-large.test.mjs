// Captures that are far larger than their group traffic.
import assert from "node:assert/strict";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after } from "node:test";

import { offer, recorded, rows, settled } from "./explain.mjs";
import { pageTest } from "./harness.mjs";
import { button, press } from "./page.mjs";

const MB = 1_000_000;
const [FILE_HEADER, RECORD_HEADER, ETHERNET, IP, TCP] = [24, 16, 14, 20, 20];

const dir = mkdtempSync(path.join(tmpdir(), "groupscope-"));
after(() => rmSync(dir, { recursive: true }));

const real = readFileSync(recorded("java-eager/capture.pcap"));

/** The recorded capture, after 200 MB of Produce requests on a connection of their own. */
function writeLargeCapture() {
  assert.deepEqual([real.readUInt32LE(0), real.readUInt32LE(20)], [0xa1b2c3d4, 1], "Ethernet pcap");
  const [file, payload] = [path.join(dir, "large.pcap"), 50_000];
  const record = Buffer.alloc(RECORD_HEADER + ETHERNET + IP + TCP + payload, 0x55);
  const ip = record.subarray(RECORD_HEADER + ETHERNET);
  const tcp = ip.subarray(IP);
  real.copy(record, 0, FILE_HEADER, FILE_HEADER + 8);
  for (const at of [8, 12]) record.writeUInt32LE(record.length - RECORD_HEADER, at);
  record.writeUInt16BE(0x0800, RECORD_HEADER + 12);
  ip.write("450000000000400040060000" + "0a000001" + "0a000002", "hex");
  ip.writeUInt16BE(ip.length, 2);
  tcp.write("9c402384" + "00000000" + "00000001" + "5018ffff00000000", "hex");
  tcp.writeUInt32BE(payload - 4, TCP);
  tcp.write("00000007" + "00000000" + "000170", TCP + 4, "hex");

  writeFileSync(file, real.subarray(0, FILE_HEADER));
  for (let sent = 0; sent < 200 * MB; sent += payload) {
    tcp.writeUInt32BE(sent + 1, 4);
    tcp.writeUInt32BE(sent / payload, TCP + 8);
    appendFileSync(file, record);
  }
  appendFileSync(file, real.subarray(FILE_HEADER));
  return file;
}

const large = writeLargeCapture();

pageTest("200 MB are read with progress, between other tasks, in little memory", async (page) => {
  await press(page, "Explain");
  // A timer can see the bar at a value only if the page got a turn there.
  await page.evaluate(() => {
    window.percents = new Set();
    setInterval(() => window.percents.add(document.querySelector(".entry progress")?.value));
  });
  await offer(page, [large]);
  await page.getByRole("heading", { name: "checkout" }).waitFor();
  assert.equal((await rows(page)).length, 7);
  const seen = await page.evaluate(() => window.percents.size);
  assert.ok(seen > 20, `the page got a turn at only ${seen} values`);
  const memory = await page.evaluate(async () => {
    const { default: init } = await import("./groupscope_web.js");
    return (await init()).memory.buffer.byteLength;
  });
  assert.ok(memory < 40 * MB, `wasm memory grew to ${memory} bytes`);
});

pageTest("Cancel stops the reading", async (page) => {
  await press(page, "Explain");
  // Each slice waits for the test, so that the reading cannot end first.
  await page.evaluate(() => {
    const read = Blob.prototype.arrayBuffer;
    window.slices = [];
    Blob.prototype.arrayBuffer = function () {
      return new Promise((done) => window.slices.push(async () => done(await read.call(this))));
    };
  });
  await offer(page, [large]);
  await press(page, "Cancel large.pcap");
  await page.evaluate(() => window.slices[0]());
  await settled(page);
  assert.equal(await page.locator(".entry").count(), 0);
  assert.equal(await page.evaluate(() => window.slices.length), 1);
  await button(page, "Choose files").waitFor();
});

pageTest("a capture past the limit is refused before it is read", async (page) => {
  const file = path.join(dir, "huge.pcap");
  writeFileSync(file, real);
  truncateSync(file, 2 ** 31 + 1);
  await offer(page, [file]);
  assert.match(await page.getByRole("alert").innerText(), /limit of 2 GiB/);
});
