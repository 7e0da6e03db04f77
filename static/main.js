import init, { mount } from "./groupscope_web.js";

const root = /** @type {HTMLElement} */ (document.getElementById("root"));
const live = /** @type {HTMLElement} */ (document.getElementById("live"));

// The playground, Explain's replay and the Live tab hear only the keys pressed inside them. One
// shows at a time, so it also gets those pressed elsewhere, unless a field has the focus.
document.addEventListener("keydown", (event) => {
  const playground = document.querySelector("main:not([hidden]) .playground:not([hidden])");
  const isSideways = event.key === "ArrowLeft" || event.key === "ArrowRight";
  const isInField = event.target instanceof Element && event.target.matches("textarea, select");
  if (
    isSideways &&
    !isInField &&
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

// The Live tab is `#live`, or `#live/GROUP` once a group has been chosen.
const isAtLive = () => /^#live(\/|$)/.test(location.hash);
let group = groupInAddress();

window.addEventListener("hashchange", () => {
  // The Live tab is told its group only as it starts.
  if ((groupInAddress() ?? group) !== group) return location.reload();
  const tab = root.querySelector(`nav > :${isAtLive() ? "last" : "first"}-child`);
  if (tab instanceof HTMLElement) tab.click();
});

function groupInAddress() {
  const [, encoded] = /^#live\/(.*)/.exec(location.hash) ?? [];
  try {
    return encoded && decodeURIComponent(encoded);
  } catch {
    return undefined;
  }
}

function writeAddress() {
  const hash = group === undefined ? "#live" : `#live/${encodeURIComponent(group)}`;
  history.replaceState(null, "", live.hidden ? location.pathname + location.search : hash);
}

/** @param {boolean} isShown */
function showLive(isShown) {
  live.hidden = !isShown;
  if (isShown || isAtLive()) writeAddress();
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
    mountLive(live, group, (/** @type {string} */ chosen) => {
      group = chosen;
      writeAddress();
    });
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
  mount(root, isAtLive(), showLive);
} catch (error) {
  root.textContent = `groupscope could not start: ${error}`;
  throw error;
}
