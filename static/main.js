import init, { mount } from "./groupscope_web.js";

const root = /** @type {HTMLElement} */ (document.getElementById("root"));

// The playground hears only the keys pressed inside it. On this page it is the only thing that
// steps, so it also gets those pressed in the header or with nothing in focus.
document.addEventListener("keydown", (event) => {
  const playground = root.querySelector(".playground:not([hidden])");
  const isSideways = event.key === "ArrowLeft" || event.key === "ArrowRight";
  if (
    isSideways &&
    playground instanceof HTMLElement &&
    !event.composedPath().includes(playground)
  ) {
    playground.focus({ preventScroll: true });
    playground.dispatchEvent(new KeyboardEvent("keydown", event));
  }
});

// Nothing is stored, so a scenario that was typed would be lost without a word.
root.addEventListener("input", ({ target }) => {
  if (target instanceof Element && target.matches(".editor textarea")) {
    window.onbeforeunload = (event) => event.preventDefault();
  }
});

try {
  await init();
  mount(root);
} catch (error) {
  root.textContent = `groupscope could not start: ${error}`;
  throw error;
}
