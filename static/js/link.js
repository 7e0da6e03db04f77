// A place as the fragment of a link: `s1.`, then its JSON, zlib-compressed, in base64url.
// zlib ends in a checksum, so a link that was cut or changed is known for damaged.

/** @typedef {import("./types.js").Place} Place */

const VERSION = 1;
const TEXT_KEYS = /** @type {const} */ ([
  "scenario",
  "draft",
  "step",
  "selected",
  "field",
  "panel",
]);
/** Room for a scenario and a draft of 1 MiB each, with JSON's escapes. */
const MAX_BYTES = 8 << 20;

const DAMAGED =
  "This link is damaged: part of it is missing or was changed. Ask for it again, or copy all of it.";

/** @param {Place} place */
export async function writeLink(place) {
  const json = JSON.stringify(place, (_, value) => value || undefined);
  const stream = new Blob([json]).stream().pipeThrough(new CompressionStream("deflate"));
  const base64 = toBase64(new Uint8Array(await new Response(stream).arrayBuffer()));
  return `s${VERSION}.${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

/**
 * It throws an error whose message is for the reader.
 * @param {string} fragment
 * @returns {Promise<Place>}
 */
export async function readLink(fragment) {
  // Mail breaks a long line, and a chat takes the full stop after a link for part of it.
  const tidied = fragment.replace(/%(20|0A|0D|3D|3E|22)/gi, "").replace(/[.,;:!?)\]>"'=]+$/, "");
  const [, version, data] = /^s(\d+)\.([\w-]+)$/.exec(tidied) ?? [];
  if (Number(version) > VERSION) {
    throw new Error("This link is from a later release of groupscope, which this one cannot read.");
  }
  const found = Number(version) === VERSION && (await inflate(data).catch(() => undefined));
  if (found === null) throw new Error("This link holds more than the limit of 8 MiB.");
  if (!found || typeof found.scenario !== "string") throw new Error(DAMAGED);
  /** @type {Place} */
  const place = { every: found.every === true };
  for (const key of TEXT_KEYS) place[key] = typeof found[key] === "string" ? found[key] : "";
  return place;
}

/**
 * Null past the limit, which a small link can unpack to many times over.
 * @param {string} data
 * @returns {Promise<Record<string, unknown> | null | undefined>}
 */
async function inflate(data) {
  const packed = new Blob([fromBase64(data.replaceAll("-", "+").replaceAll("_", "/"))]);
  const reader = packed.stream().pipeThrough(new DecompressionStream("deflate")).getReader();
  const chunks = [];
  for (let size = 0, next; !(next = await reader.read()).done;) {
    size += next.value.length;
    if (size > MAX_BYTES) return reader.cancel().then(() => null);
    chunks.push(next.value);
  }
  return JSON.parse(await new Blob(chunks).text()) ?? undefined;
}

/** @param {Uint8Array} bytes */
export const toBase64 = (bytes) =>
  btoa(Array.from(bytes, (it) => String.fromCharCode(it)).join(""));

/** @param {string} text */
export const fromBase64 = (text) => Uint8Array.from(atob(text), (it) => it.charCodeAt(0));
