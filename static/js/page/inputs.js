// The Explain tab's inputs outlive a reload in session storage. They are private, so they go
// neither into the address nor anywhere that outlasts the browser's tab.

import { fromBase64, toBase64 } from "../link.js";
import { recall, remember } from "./storage.js";

/** @typedef {import("../types.js").KeptInputs} KeptInputs */

const KEY = "explain.1";
/** Browsers allow about 5 MB in all. */
const MAX_FILE_BYTES = 2 << 20;

/** @type {KeptInputs | undefined} */
let latest;
/** @type {WeakMap<Blob, string>} */
const encoded = new WeakMap();

// Only what cannot be kept is worth a question.
addEventListener("beforeunload", (event) => store() || event.preventDefault());
addEventListener("pagehide", store);

/** @param {KeptInputs} kept */
export async function keepInputs(kept) {
  latest = kept;
  for (const { file } of kept.inputs) {
    if (!file || file.size > MAX_FILE_BYTES || encoded.has(file)) continue;
    // The tab says so itself if a file cannot be read.
    const bytes = await file.arrayBuffer().catch(() => undefined);
    if (bytes) encoded.set(file, toBase64(new Uint8Array(bytes)));
  }
}

/** @returns {KeptInputs} */
export function keptInputs() {
  /** @type {{ inputs: { name: string, base64?: string }[] }} */
  const kept = recall("sessionStorage", KEY) ?? { inputs: [] };
  const inputs = kept.inputs.map(({ base64, ...input }) =>
    base64 === undefined ? input : { ...input, file: new Blob([fromBase64(base64)]) },
  );
  return { ...kept, inputs };
}

/** Returns whether all of it is stored. */
function store() {
  if (!latest) return true;
  const all = latest.inputs.map(({ file, ...rest }) =>
    file ? encoded.has(file) && { ...rest, base64: encoded.get(file) } : rest,
  );
  const inputs = all.filter(Boolean);
  const isStored = remember("sessionStorage", KEY, { ...latest, inputs });
  return all.length === 0 || (isStored && inputs.length === all.length);
}
