// `types.d.ts` describes all of this.
import * as wasm from "./groupscope.js";
import { call } from "./module.js";

export { GroupscopeError, init } from "./module.js";

/** @import * as Api from "./types.js" */

/**
 * @param {unknown} given
 * @param {string} what
 */
function textOf(given, what) {
  if (typeof given === "string") return given;
  if (ArrayBuffer.isView(given)) return new TextDecoder().decode(given);
  if (given === null || typeof given !== "object") {
    throw new TypeError(`${what} must be text or an object, not ${given}`);
  }
  return JSON.stringify(given, null, 2);
}

/** @param {unknown} given */
function bytesOf(given) {
  if (typeof given === "string") return new TextEncoder().encode(given);
  if (given instanceof ArrayBuffer) return new Uint8Array(given);
  if (ArrayBuffer.isView(given))
    return new Uint8Array(given.buffer, given.byteOffset, given.byteLength);
  throw new TypeError(`the input must be text, a Uint8Array or an ArrayBuffer, not ${given}`);
}

/** @param {unknown} given */
const optional = (given) => (given === undefined || given === null ? undefined : String(given));

/**
 * A misspelt option must not pass for its default: `anonymise` decides whether names leave the machine.
 * @param {object} others What is left once the known options are taken.
 */
function refuse(others) {
  const [name] = Object.keys(others);
  if (name !== undefined) throw new TypeError(`there is no option "${name}"`);
}

/** @param {Api.StepOptions} [options] */
function wantsAll({ all = false, ...others } = {}) {
  refuse(others);
  return all;
}

/** @implements {Api.Run} */
class Run {
  /** @type {wasm.Run | undefined} */
  #run;
  #cursor = 0;

  /** @param {string} text */
  constructor(text) {
    const run = (this.#run = call(() => new wasm.Run(text)));
    this.warnings = run.warnings();
  }

  get #live() {
    if (!this.#run) throw new Error("this run has been freed");
    return this.#run;
  }

  /** @returns {Api.Step} */
  get current() {
    return call(() => this.#live.describe(this.#cursor));
  }

  /** @type {Api.Run["step"]} */
  step(options) {
    return this.#move(this.#live.after(this.#cursor, wantsAll(options)));
  }

  /** @type {Api.Run["back"]} */
  back(options) {
    return this.#move(this.#live.before(this.#cursor, wantsAll(options)));
  }

  /** @type {Api.Run["seek"]} */
  seek(name) {
    this.#cursor = call(() => this.#live.find(String(name)));
    return this.current;
  }

  /** @type {Api.Run["steps"]} */
  *steps(options) {
    const all = wantsAll(options);
    /** @type {number | undefined} */
    let next = 0;
    while (next !== undefined) {
      const index = /** @type {number} */ (next);
      yield call(() => this.#live.describe(index));
      next = this.#live.after(index, all);
    }
  }

  /** @type {Api.Run["summary"]} */
  summary() {
    return call(() => this.#live.summary());
  }

  /** @type {Api.Run["diagram"]} */
  diagram({ format = "svg", from = "start", to = "end", ...rest } = {}) {
    const all = wantsAll(rest);
    if (!["svg", "mermaid"].includes(format))
      throw new TypeError('format must be "svg" or "mermaid"');
    return call(() => this.#live.diagram(format === "mermaid", String(from), String(to), all));
  }

  free() {
    this.#run?.free();
    this.#run = undefined;
  }

  /** @param {number | undefined} index */
  #move(index) {
    if (index === undefined) return null;
    this.#cursor = index;
    return this.current;
  }
}

/** @type {typeof Api.simulate} */
export const simulate = (scenario) => new Run(textOf(scenario, "a scenario"));

/** @type {typeof Api.compare} */
export const compare = (scenario) => call(() => wasm.compare(textOf(scenario, "a scenario")));

/** @type {typeof Api.schemes} */
export const schemes = (scenario, { messages = false, ...others } = {}) => {
  refuse(others);
  return call(() => wasm.schemes(textOf(scenario, "a scenario"), messages));
};

/** @type {typeof Api.assign} */
export const assign = (
  /** @type {unknown} */ layout,
  /** @type {unknown} */ assignor = undefined,
) => call(() => wasm.assign(textOf(layout, "a layout"), optional(assignor)));

/** @type {typeof Api.decode} */
export const decode = (input, { form, as, explain = false, ...others } = {}) => {
  refuse(others);
  return call(() => wasm.decode(bytesOf(input), optional(form), optional(as), explain));
};

/** @type {typeof Api.explain} */
export function explain(input, { group, anonymise = false, ...others } = {}) {
  refuse(others);
  const inputs = [input]
    .flat()
    .map((it, nth) =>
      it instanceof Object && "content" in it ? it : { name: `input-${nth + 1}`, content: it },
    );
  const [names, contents] = [
    inputs.map((it) => String(it.name)),
    inputs.map((it) => bytesOf(it.content)),
  ];
  return call(() => wasm.explain(names, contents, optional(group), anonymise));
}
