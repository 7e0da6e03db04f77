// Loads the wasm module, and makes its results and refusals those of ordinary JavaScript.
import load, { initSync } from "./groupscope.js";

let isLoaded = false;

/** @type {typeof import("./types.js").init} */
export async function init(source = new URL("./groupscope_bg.wasm", import.meta.url)) {
  if (isLoaded) return;
  // Compiling a response as it arrives would need the right MIME type.
  const isAddress = typeof source === "string" || source instanceof URL;
  const response = isAddress ? await fetch(source) : undefined;
  if (response?.ok === false) throw new Error(`status ${response.status} for ${source}`);
  await load({ module_or_path: response ? await response.arrayBuffer() : source });
  isLoaded = true;
}

/** @param {BufferSource} module */
export function initFrom(module) {
  initSync({ module });
  isLoaded = true;
}

/** @typedef {{ cause: string, position: [number, number] | null, help: string | null, input: string | null }} Refusal */

export class GroupscopeError extends Error {
  /** @param {Refusal} refusal */
  constructor({ cause, position, help, input }) {
    const place = [input, position && `line ${position[0]}, column ${position[1]}`].filter(Boolean);
    super(`${place.join(", ")}${place.length > 0 ? ": " : ""}${cause}${help ? `; ${help}` : ""}`);
    this.name = "GroupscopeError";
    this.position = position && { line: position[0], column: position[1] };
    this.help = help;
    this.input = input;
  }
}

/**
 * @template T
 * @param {() => T} work A call into the module.
 * @returns {T}
 */
export function call(work) {
  if (!isLoaded) throw new Error("groupscope is not loaded yet: `await init()` first");
  try {
    return /** @type {T} */ (plain(work()));
  } catch (thrown) {
    throw thrown instanceof Error ? thrown : new GroupscopeError(/** @type {Refusal} */ (thrown));
  }
}

/**
 * Maps become objects, in which a name such as `__proto__` is a key like any other.
 * @param {unknown} value
 * @returns {unknown}
 */
function plain(value) {
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (Array.isArray(value)) return value.map(plain);
  const isRecord = value instanceof Object && Object.getPrototypeOf(value) === Object.prototype;
  const entries = value instanceof Map ? [...value] : isRecord && Object.entries(value);
  return entries ? Object.fromEntries(entries.map(([key, inner]) => [key, plain(inner)])) : value;
}
