// Captures that are far larger than their group traffic.
import assert from "node:assert/strict";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { truncateSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after } from "node:test";

import { recorded } from "./explain.mjs";

const [FILE_HEADER, RECORD_HEADER, ETHERNET, IP, TCP] = [24, 16, 14, 20, 20];

const dir = mkdtempSync(path.join(tmpdir(), "groupscope-"));
after(() => rmSync(dir, { recursive: true }));

const real = readFileSync(recorded("java-eager/capture.pcap"));

/** The recorded capture, after that many bytes of Produce requests on a connection of their own. */
export function writeLargeCapture(bytes) {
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
  for (let sent = 0; sent < bytes; sent += payload) {
    tcp.writeUInt32BE(sent + 1, 4);
    tcp.writeUInt32BE(sent / payload, TCP + 8);
    appendFileSync(file, record);
  }
  appendFileSync(file, real.subarray(FILE_HEADER));
  return file;
}

/** The recorded capture, and then a hole that takes no room on the disk. */
export function writeHollowCapture(bytes) {
  const file = path.join(dir, "hollow.pcap");
  writeFileSync(file, real);
  truncateSync(file, bytes);
  return file;
}
