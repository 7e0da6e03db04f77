// Times the scenario on standard input in the npm package at the given path. Prints milliseconds, and the trace's hash.
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const { init, simulate } = await import(pathToFileURL(`${process.argv[2]}/node.js`));
const scenario = await text(process.stdin);
await init();
const times = [];
let run;
for (let turn = 0; turn < 2; turn++) {
  run?.free();
  const start = performance.now();
  run = simulate(scenario);
  times.push(performance.now() - start);
}
console.log(Math.min(...times), run.summary().trace_hash);
