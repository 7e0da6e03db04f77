// The npm tarball, installed in an empty folder.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

import * as vite from "vite";

import { pageTest } from "../harness.mjs";
import { serveFiles, setting } from "../servers.mjs";
import { example, scratch } from "./pages.mjs";

const here = (name) => fileURLToPath(new URL(name, import.meta.url));
const dir = scratch();
const inFolder = (name) => path.join(dir, name);

writeFileSync(inFolder("package.json"), '{ "type": "module" }');
execFileSync(
  "npm",
  ["install", "--offline", "--no-audit", "--no-fund", setting("GROUPSCOPE_TARBALL")],
  { cwd: dir },
);
cpSync(here("app"), dir, { recursive: true });
writeFileSync(inFolder("api.js"), 'export * from "groupscope";');
const api = await import(pathToFileURL(inFolder("api.js")));

const SHOWN = "MEMBER_ID_REQUIRED 3 ApiVersions checkout 2 96";
const fixture = (name) => here(`../../fixtures/${name}`);
const everyEvent = readFileSync(here("../../scenarios/every-event.toml"), "utf8");
const layout = {
  topics: { t0: 3, t1: 3 },
  replica_racks: { t0: [["west"], ["east"], ["west"]] },
  members: [
    { id: "c0", topics: ["t0", "t1"], rack: "east", generation: 4, owned: { t0: [0, 1, 2] } },
    { id: "c1", topics: ["t0", "t1"], rack: "west" },
  ],
};

const cli = (args, input) =>
  JSON.parse(
    spawnSync(setting("GROUPSCOPE_BINARY"), [...args, "--json"], { input, maxBuffer: 1 << 26 })
      .stdout,
  );
const explained = (file) => api.explain({ name: file, content: readFileSync(file) });
const incidents = ["recorded/java-eager/capture.pcap", "recorded/java-kip848/broker.log"].map(
  fixture,
);
incidents.push(here("../../../static/examples/incident/describe.txt"));

test("in Node, each function gives what the command line prints", () => {
  assert.deepEqual(api.simulate(everyEvent).summary(), cli(["run", "-"], everyEvent));
  assert.deepEqual(
    api.compare(example("crash.toml")),
    cli(["compare", "-"], example("crash.toml")),
  );
  assert.deepEqual(api.assign(layout), cli(["assign", "-"], JSON.stringify(layout)));
  assert.deepEqual(
    api.assign(layout, "sticky"),
    cli(["assign", "-", "--assignor=sticky"], JSON.stringify(layout)),
  );
  for (const file of [fixture("join-capture/one-consumer.tcpdump.txt"), incidents[0]]) {
    assert.deepEqual(api.decode(readFileSync(file)), cli(["decode", file]));
  }
  for (const file of incidents) assert.deepEqual(explained(file), cli(["explain", file]));
  assert.equal(api.explain(readFileSync(incidents[0]), { anonymise: true }).group, "group-1");
});

test("the README's example runs, and so does require", () => {
  const [, code] = /```js\n(.*?)```/s.exec(
    readFileSync(inFolder("node_modules/groupscope/README.md"), "utf8"),
  );
  const node = (...args) => execFileSync(process.execPath, args, { cwd: dir }).toString();
  assert.match(node("--input-type=module", "-e", code), /a starts.*orders: \[/s);
  assert.match(
    node("--input-type=commonjs", "-p", "typeof require('groupscope').simulate"),
    /function/,
  );
});

test("a run steps both ways, and each step's name leads back to it", () => {
  const run = api.simulate(example("crash.toml"));
  assert.equal(run.back(), null);
  const all = [...run.steps()];
  assert.deepEqual([run.step(), run.step(), run.back()], [all[1], all[2], all[1]]);
  assert.deepEqual(run.seek(all[9].name), all[9]);
  const { message } = run.seek("b JoinGroup request");
  assert.deepEqual(api.decode(message.bytes, { explain: true }).frames[0].fields, message.fields);
  assert.deepEqual(run.seek("end").assignment, { a: { orders: [0, 1, 2, 3, 4, 5] } });
  assert.equal(run.step(), null);
  assert.match(run.diagram({ format: "mermaid", from: "13s", to: "14s" }), /LeaveGroup/);
  run.free();
  assert.throws(() => run.step(), /has been freed/);
});

test("odd names and large numbers come through whole", () => {
  const { assignment } = api.assign(
    { topics: { t: 1 }, members: [{ id: "__proto__", topics: ["t"] }] },
    "range",
  );
  assert.deepEqual(Object.entries(assignment), [["__proto__", { t: [0] }]]);
  // OffsetCommit v0 for group g, with the largest offset for t-0.
  const commit =
    "00000026 0008 0000 00000001 ffff 000167 00000001 000174 00000001 00000000 7fffffffffffffff ffff";
  const { fields } = api.decode(commit).frames[0];
  assert.equal(fields.find((it) => it.path.endsWith("committed_offset")).value, 2n ** 63n - 1n);
});

test("bad input is an Error with its position", () => {
  for (const [call, position, message] of [
    [
      () => api.simulate("version = 1\n[topics]\norders = -1"),
      { line: 3, column: 10 },
      /^line 3, column 10: /,
    ],
    [
      () => api.assign('{"topics": {},\n "member": []}'),
      { line: 2, column: 2 },
      /did you mean "members"/,
    ],
    [() => api.decode("00 00 00 0a\n00 12 zz 00", { form: "hex" }), { line: 2, column: 7 }, /z/],
    [() => api.explain({ name: "notes.txt", content: "hello there" }), undefined, /^notes.txt/],
    [() => api.assign(layout, "random"), null, /unknown assignor/],
    [() => api.simulate(example("crash.toml")).seek("z JoinGroup"), null, /has no step/],
  ]) {
    assert.throws(call, (error) => {
      assert.ok(error instanceof api.GroupscopeError && error instanceof Error, error);
      assert.match(error.message, message);
      if (position !== undefined) assert.deepEqual(error.position, position);
      return true;
    });
  }
  for (const name of ["simulate", "assign", "decode", "explain"])
    assert.throws(() => api[name](), TypeError);
  const misspelt = () => api.explain(example("first-join.tcpdump.txt"), { anonymize: true });
  assert.throws(misspelt, { name: "TypeError", message: 'there is no option "anonymize"' });
});

test("tsc --strict passes the app, and real results have just the declared keys", () => {
  const scenarios = readdirSync(here("../../../static/examples")).filter(
    (it) => it.endsWith(".toml") && it !== "deploy.toml",
  );
  const run = api.simulate(everyEvent);
  const results = [
    ...scenarios.map((name) => ["Summary", api.simulate(example(name)).summary()]),
    ...[...run.steps()].slice(0, 40).map((step) => ["Step", step]),
    ["Comparison", api.compare(example("mixed-clients.toml"))],
    ["Comparison", api.compare(example("to-kip-848-and-back.toml"))],
    ["SideBySide", api.assign(layout)],
    ["Assigned", api.assign(layout, "uniform")],
    ["Decoded", api.decode(example("first-join.tcpdump.txt").slice(0, -60))],
    ...incidents.map((file) => ["Explanation", explained(file)]),
  ];
  const literal = (value) =>
    JSON.stringify(value, (_, it) => (it instanceof Uint8Array ? "BYTES" : it)).replace(
      '"BYTES"',
      "new Uint8Array()",
    );
  const lines = results.map(
    ([type, value], nth) => `export const r${nth}: Api.${type} = ${literal(value)};`,
  );
  writeFileSync(
    inFolder("results.ts"),
    ['import type * as Api from "groupscope";', ...lines].join("\n"),
  );
  for (const [module, resolution] of [
    ["nodenext", "nodenext"],
    ["esnext", "bundler"],
  ]) {
    const flags = [
      "--strict",
      "--noEmit",
      "--target",
      "es2022",
      "--module",
      module,
      "--moduleResolution",
      resolution,
    ];
    const { status, stdout } = spawnSync(
      here("../node_modules/.bin/tsc"),
      [...flags, "main.ts", "results.ts"],
      { cwd: dir },
    );
    assert.equal(status, 0, stdout.toString().slice(0, 4000));
  }
  const declarations = readFileSync(inFolder("node_modules/groupscope/types.d.ts"), "utf8");
  assert.doesNotMatch(declarations.replace(/\/\*.*?\*\/|\/\/.*?\n/gs, ""), /\bany\b/);
});

const inVite = { root: dir, logLevel: "warn", configFile: false };

async function serveBuilt() {
  await vite.build({ ...inVite, base: "./" });
  return serveFiles({ "/app/": inFolder("dist") });
}

async function serveDevelopment() {
  const server = await vite.createServer({
    ...inVite,
    server: { host: "127.0.0.1", port: 0, hmr: false },
  });
  await server.listen();
  return { origin: new URL(server.resolvedUrls.local[0]).origin, stop: () => server.close() };
}

for (const [how, serve] of Object.entries({
  built: serveBuilt,
  "in development": serveDevelopment,
})) {
  pageTest(`a Vite app runs, ${how}`, { serve }, (page) => page.getByText(SHOWN).waitFor());
}

function serveBare() {
  writeFileSync(inFolder("bare.html"), '<!doctype html><link rel="icon" href="data:,">');
  return serveFiles({ "/": dir });
}

pageTest(
  "a browser imports it without a bundler",
  { serve: serveBare, path: "bare.html" },
  async (page) => {
    const [early, form] = await page.evaluate(async () => {
      const { decode, init } = await import("./node_modules/groupscope/index.js");
      const read = async () => decode("0000000a 0012 0000 00000001 ffff").form;
      return [await read().catch(String), await init().then(read)];
    });
    assert.match(early, /await init\(\)/);
    assert.equal(form, "hex");
  },
);
