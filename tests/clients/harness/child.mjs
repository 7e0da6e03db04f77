// Other programs, which never outlive the test file that started them.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

// Well over the longest default session timeout, 45 s, so that a busy machine does not fail a test.
const PATIENCE_MS = 120_000;
const POLL_MS = 200;
const LOG_LINES = 40;

const running = new Set();
process.on("exit", () => running.forEach((child) => child.kill("SIGKILL")));
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));

export class Child {
  /** Its standard output so far. */
  lines = [];
  /** Its exit code or signal, once it has ended and its output is all read. */
  status;
  #log = [];
  #process;

  constructor(name, [program, ...args], options = {}) {
    this.name = name;
    const child = (this.#process = spawn(program, args, options));
    running.add(child);
    const log = (line) => (this.#log = [...this.#log.slice(1 - LOG_LINES), line.slice(0, 400)]);
    createInterface(child.stdout).on("line", (line) => this.lines.push(line));
    createInterface(child.stderr).on("line", log);
    for (const source of [child, child.stdin]) source.on("error", (error) => log(error.message));
    child.on("close", (code, signal) => {
      running.delete(child);
      this.status = code ?? signal;
    });
  }

  write(line) {
    this.#process.stdin.write(`${line}\n`);
  }

  /** Ends its input, waits for it to succeed, and returns its output. */
  async finish() {
    this.#process.stdin.end();
    await this.#end();
    assert.equal(this.status, 0, this.describe());
    return this.lines;
  }

  signal(name) {
    this.#process.kill(name);
  }

  async kill(signal = "SIGKILL") {
    this.signal(signal);
    await this.#end();
  }

  assertRunning() {
    if (this.status !== undefined) assert.fail(this.describe());
  }

  describe() {
    const state = this.status === undefined ? "is running" : `ended with ${this.status}`;
    return [`${this.name} ${state}; the end of its log:`, ...this.#log].join("\n    ");
  }

  #end() {
    return until(`${this.name} to end`, () => this.status !== undefined);
  }
}

/** Returns the first truthy answer of `probe`. */
export async function until(what, probe) {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    const answer = await probe();
    if (answer) return answer;
    assert.ok(performance.now() < deadline, `waited ${PATIENCE_MS / 1000} s for ${what}`);
    await sleep(POLL_MS);
  }
}
