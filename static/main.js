import init, { mount } from "./groupscope_web.js";

const root = /** @type {HTMLElement} */ (document.getElementById("root"));
const live = /** @type {HTMLElement} */ (document.getElementById("live"));

// The playground and the Live tab hear only the keys pressed inside them. One shows at a time, so
// it also gets those pressed in the header or with nothing in focus.
document.addEventListener("keydown", (event) => {
  const playground = document.querySelector("main:not([hidden]) .playground:not([hidden])");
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

/** @param {boolean} isShown */
function showLive(isShown) {
  live.hidden = !isShown;
  if (isShown !== (location.hash === "#live")) {
    history.replaceState(null, "", isShown ? "#live" : location.pathname + location.search);
  }
  if (isShown && !live.hasChildNodes()) loadLive();
}

async function loadLive() {
  const note = Object.assign(document.createElement("p"), { className: "loading", role: "status" });
  note.textContent = "Loading the Live tab…";
  live.append(note);
  try {
    const loading = import("./groupscope_live.js").then(async (module) => {
      await module.default();
      return module;
    });
    const [{ mountLive }] = await Promise.all([loading, addStyles("css/live.css")]);
    mountLive(live);
  } catch (error) {
    note.textContent = `The Live tab could not be loaded. Reload the page to try again. (${error})`;
  }
}

/** @param {string} href */
function addStyles(href) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`cannot fetch ${href}`));
    const link = document.createElement("link");
    document.head.append(Object.assign(link, { rel: "stylesheet", href, onload, onerror }));
  });
}

try {
  await init();
  mount(root, location.hash === "#live", showLive);
} catch (error) {
  root.textContent = `groupscope could not start: ${error}`;
  throw error;
}
