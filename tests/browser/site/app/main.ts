import {
  GroupscopeError,
  assign,
  decode,
  explain,
  init,
  schemes,
  simulate,
  type Step,
} from "groupscope";

await init();
const run = simulate({ version: 1, topics: { orders: 2 }, events: [{ at: "0s", start: "a" }] });
const join: Step = run.seek("a JoinGroup reply");
const layout = { topics: { t: 3 }, members: [{ id: "c0", topics: ["t"] }] };
const log = "Stabilized group checkout generation 4 (__consumer_offsets-3) with 2 members";

function line(): number | undefined {
  try {
    simulate("version = 1\nnope = 2");
  } catch (error) {
    if (error instanceof GroupscopeError) return error.position?.line;
  }
}

export function misuses() {
  // @ts-expect-error: no such assignor
  assign(layout, "random");
  // @ts-expect-error: a scenario needs its topics
  simulate({ version: 1 });
  // @ts-expect-error: a step may be no message
  return join.message.api;
}

document.querySelector("output")!.textContent = [
  join.message?.error_name,
  assign(layout, "range").assignment.c0.t.length,
  decode("0000000a 0012 0000 00000001 ffff").frames[0].api,
  explain(log).group,
  line(),
  schemes({ version: 1, kind: "schemes", events: [{ at: 0, start: "a" }] }, { messages: true })
    .messages?.[0].position,
].join(" ");
