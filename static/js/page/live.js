import { fetchWasm } from "../wasm.js";

/** The Live tab is a module of its own, which is fetched when it is first shown. */
export class LiveTab {
  #root;
  #onChosen;
  #group = "";

  /**
   * @param {HTMLElement} root
   * @param {(group: string) => void} onChosen
   */
  constructor(root, onChosen) {
    this.#root = root;
    this.#onChosen = onChosen;
  }

  /**
   * @param {boolean} isShown
   * @param {string} group
   */
  show(isShown, group) {
    this.#root.hidden = !isShown;
    if (!isShown) return;
    if (!this.#root.hasChildNodes()) {
      this.#group = group;
      this.#load();
    } else if (group && group !== this.#group) {
      // It is told its group only as it starts.
      location.reload();
    }
  }

  async #load() {
    const note = Object.assign(document.createElement("p"), {
      className: "loading",
      role: "status",
    });
    note.textContent = "Loading the Live tab…";
    this.#root.append(note);
    try {
      const loading = import("../../groupscope_live.js").then(async (module) => {
        await module.default({ module_or_path: fetchWasm("groupscope_live_bg.wasm") });
        return module;
      });
      const [{ mountLive }] = await Promise.all([loading, addStyles("css/live.css")]);
      mountLive(this.#root, this.#group || undefined, (/** @type {string} */ chosen) => {
        this.#group = chosen;
        this.#onChosen(chosen);
      });
    } catch (error) {
      note.textContent = `The Live tab could not be loaded. Reload the page to try again. (${error})`;
    }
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
