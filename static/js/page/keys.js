import { isTyping, pressShortcut } from "../shortcuts.js";
import { byId, offerDialog } from "./dom.js";
import { recall, remember } from "./storage.js";

export function listenForKeys() {
  offerDialog("help");
  // Speech input types stray letters, so these can be switched off.
  const letters = /** @type {HTMLInputElement} */ (byId("letters"));
  letters.checked = recall("localStorage", "letters") !== false;
  letters.addEventListener("change", () => remember("localStorage", "letters", letters.checked));

  document.addEventListener("keydown", (event) => {
    if (isTyping(event) || document.querySelector("dialog[open]")) return;
    const views = viewsInUse();
    if (event.key === "ArrowLeft" || event.key === "ArrowRight") {
      // The views hear only the keys pressed inside them, so they are handed the rest.
      if (!views || event.composedPath().includes(views)) return;
      views.focus({ preventScroll: true });
      views.dispatchEvent(new KeyboardEvent("keydown", event));
    } else if (letters.checked && event.key === "?") {
      byId("help").click();
    } else if (letters.checked) {
      pressShortcut(event, ...(views ? [views] : []), document);
    }
  });
}

/** Of a lesson's figures, the one that has the focus, or else the one that most fills the window. */
function viewsInUse() {
  const heightShown = (/** @type {Element} */ it) => {
    const { top, bottom } = it.getBoundingClientRect();
    return Math.min(bottom, innerHeight) - Math.max(top, 0);
  };
  const all = [...document.querySelectorAll(".playground, .compact")];
  const shown = all.filter((it) => heightShown(it) > 0);
  shown.sort((a, b) => heightShown(b) - heightShown(a));
  const views = all.find((it) => it.contains(document.activeElement)) ?? shown[0];
  return views instanceof HTMLElement ? views : undefined;
}
