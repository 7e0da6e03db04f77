// Where a widget's text comes from.

import { fetchFile } from "../wasm.js";

/** Its message is for whoever wrote the page. */
export class Mistake extends Error {}

/** Markdown got at the text. It may have put the rest of the page inside the element, too. */
export class Mangled extends Mistake {}

/** @param {Element} element */
export async function readSource(element) {
  const file = element.getAttribute("src");
  if (file === null) return inlineText(element);
  try {
    return decode(await (await fetchFile(new URL(file, document.baseURI))).arrayBuffer());
  } catch (error) {
    throw new Mistake(`The file "${file}" could not be loaded. (${error})`);
  }
}

/** @param {Element} element */
export function inlineText(element) {
  const block = element.querySelector("pre code") ?? element.querySelector("pre, script");
  const isBroken = (/** @type {Element} */ it) => it.matches("p, h1, h2") && it.textContent?.trim();
  if ([...element.children].some(isBroken)) {
    throw new Mangled(
      "Markdown has changed this figure's text. Put it in a fenced code block, with an empty line " +
        "after <groupscope-lab> and another before </groupscope-lab>.",
    );
  }
  const copy = /** @type {Element} */ ((block ?? element).cloneNode(true));
  for (const chrome of copy.querySelectorAll(".linenos, button, nav")) chrome.remove();
  // Some highlighters end their lines with these.
  for (const br of copy.querySelectorAll("br")) br.replaceWith("\n");
  const text = dedent(copy.textContent ?? "");
  if (!text)
    throw new Mistake("This figure has no scenario. Put one inside it, or name a file with src.");
  return text;
}

/** @param {string} text */
function dedent(text) {
  const lines = text
    .replace(/^\s*\n/, "")
    .trimEnd()
    .split("\n");
  const indents = lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
  const least = indents.reduce((a, b) => Math.min(a, b), Infinity);
  return indents.length > 0 ? lines.map((line) => `${line.slice(least)}\n`).join("") : "";
}

/**
 * Windows tools save UTF-16.
 * @param {ArrayBuffer} buffer
 */
function decode(buffer) {
  const mark = new Uint8Array(buffer.slice(0, 2)).join();
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[mark] ?? "utf-8";
  return new TextDecoder(encoding).decode(buffer);
}
