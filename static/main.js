import init, { mount } from "./groupscope_web.js";

const root = /** @type {HTMLElement} */ (document.getElementById("root"));
try {
  await init();
  mount(root);
  // The arrow keys then step at once, without a click first.
  requestAnimationFrame(() => {
    const playground = /** @type {HTMLElement | null} */ (root.querySelector(".playground"));
    playground?.focus({ preventScroll: true });
  });
} catch (error) {
  root.textContent = `groupscope could not start: ${error}`;
  throw error;
}
