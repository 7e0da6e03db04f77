// The life of one <groupscope-lab>, from when it first comes into view.

import { Widget } from "../../groupscope_web.js";
import { writeLink } from "../link.js";
import { fetchFile, loadWasm } from "../wasm.js";
import { Shell } from "./shell.js";
import { Mangled, Mistake, readSource } from "./source.js";

/** @typedef {import("../types.js").Place} Place */
/** @typedef {import("../types.js").Standing} Standing */

const VIEWS = ["sequence", "bytes", "timeline", "compare", "playground", "schemes"];

/** @type {Promise<CSSStyleSheet> | undefined} */
let styles;

function loadStyles() {
  styles ??= fetchFile("css/groupscope.css").then(async (it) =>
    new CSSStyleSheet().replace(await it.text()),
  );
  styles.catch(() => (styles = undefined));
  return styles;
}

export class Lab {
  #element;
  #shell;
  #given;
  /** The writer's text, before any change of the reader's. */
  #source = "";
  /** @type {Widget | undefined} */
  #widget;
  /** @type {Place | undefined} It outlives a stop, since moving an element removes it first. */
  #place;
  /** @type {object | undefined} Stands for one start, so that a later one can overtake it. */
  #life;
  #observer = new MutationObserver(() => this.#rereadSource());

  /**
   * @param {HTMLElement} element
   * @param {ShadowRoot} shadow
   * @param {string | undefined} given A text in place of the element's own.
   */
  constructor(element, shadow, given) {
    this.#element = element;
    this.#given = given;
    this.#shell = new Shell(element, shadow);
    this.#shell.reset.addEventListener("click", () => this.#restart());
  }

  get scenario() {
    return this.#place?.scenario;
  }

  async start() {
    if (this.#life) return this.#shell.followHost();
    const life = (this.#life = {});
    this.#observer.observe(this.#element, { childList: true, characterData: true, subtree: true });
    try {
      const view = this.#element.getAttribute("view") ?? VIEWS[0];
      if (!VIEWS.includes(view))
        throw new Mistake(`view="${view}" is not one of ${VIEWS.join(", ")}.`);
      const reading = this.#given ?? readSource(this.#element);
      const [source, sheet] = await Promise.all([reading, loadStyles(), loadWasm()]);
      if (life !== this.#life) return;
      if (source !== this.#source) this.#place = undefined;
      this.#source = source;
      this.#shell.show(sheet);
      this.#mount(view, life);
    } catch (error) {
      if (life !== this.#life) return;
      const isMistake = error instanceof Mistake;
      const message = isMistake ? error.message : `The figure could not be loaded. (${error})`;
      // The network may be back when it next comes into view.
      if (!isMistake) this.stop();
      this.#shell.refuse(message, error instanceof Mangled);
      this.#tell("error", { message, line: null, column: null });
    }
  }

  stop() {
    this.#observer.disconnect();
    this.#widget?.destroy();
    this.#shell.dropRoot();
    this.#widget = this.#life = undefined;
  }

  /** @param {string | undefined} text */
  give(text) {
    this.#given = text;
    this.#restart();
  }

  /** @param {string} attribute One that has been set or removed. */
  hear(attribute) {
    if (attribute === "theme" || attribute === "title") return this.#shell.followHost();
    if (attribute === "src") return this.#restart();
    if (attribute === "step" || attribute === "field") {
      const value = this.#element.getAttribute(attribute) ?? "";
      // It is kept at once, since the page may set another attribute before the module has answered.
      this.#place &&= { ...this.#place, selected: "", [attribute]: value };
      // A comparison reads its step only as it starts.
      if (this.#element.getAttribute("view") === "compare") return this.#restart(this.#place);
      this.#widget?.open(this.#place ?? this.#opening());
    } else {
      this.#restart(this.#place && { ...this.#place, panel: "" });
    }
  }

  /** @param {Place} [place] */
  #restart(place) {
    const wasRunning = this.#life !== undefined;
    this.stop();
    this.#place = place;
    if (wasRunning) this.start();
  }

  /** A highlighter changes the markup and not the text, which is no reason to start again. */
  async #rereadSource() {
    if (this.#given !== undefined || this.#element.hasAttribute("src")) return;
    if ((await readSource(this.#element).catch(() => "")) !== this.#source) this.#restart();
  }

  /** @returns {Place} */
  #opening() {
    const [step, field] = ["step", "field"].map((name) => this.#element.getAttribute(name) ?? "");
    return { scenario: this.#source, step, field };
  }

  /**
   * @param {string} view
   * @param {object} life
   */
  #mount(view, life) {
    const opening = this.#place ?? this.#opening();
    /** @type {Standing | undefined} */
    let last;
    // The page's handlers may call back in, which must not happen while the module is at work.
    const later = (/** @type {() => void} */ act) =>
      queueMicrotask(() => life === this.#life && act());
    const moved = (/** @type {Standing} */ standing) =>
      later(() => {
        this.#report(standing, last, view);
        last = standing;
      });
    this.#shell.link.hidden = this.#shell.reset.hidden = true;
    this.#widget = new Widget(
      this.#shell.root,
      view,
      this.#element.hasAttribute("readonly"),
      opening,
      {
        moved,
        showing(step, field, title) {
          const place = { scenario: opening.scenario, step, field };
          moved({ place, timeMs: null, title, narration: "", replacements: 0 });
        },
        refused: (refusal) => later(() => this.#tell("error", refusal)),
      },
    );
  }

  /**
   * @param {Standing} standing
   * @param {Standing | undefined} last
   * @param {string} view
   */
  #report({ place, timeMs, title, narration }, last, view) {
    const { scenario, step, selected, field } = place;
    this.#place = place;
    this.#shell.reset.hidden = scenario === this.#source && !place.draft;
    const hasTab = view === "compare" || view === "schemes";
    if (timeMs !== null || hasTab) this.#link(place, hasTab ? `${view}/` : "");
    const detail = {
      step: selected || step || null,
      timeMs,
      title,
      narration,
      field: field || null,
    };
    if (!last) return this.#tell("ready", detail);
    if (scenario !== last.place.scenario) this.#tell("change", { scenario });
    if ((selected || step) !== (last.place.selected || last.place.step)) this.#tell("step", detail);
    if (field !== last.place.field) this.#tell("field", detail);
  }

  /**
   * @param {Place} place
   * @param {string} prefix
   */
  async #link(place, prefix) {
    const fragment = await writeLink(place);
    if (place !== this.#place) return;
    // Not every host takes a folder for its index.
    this.#shell.link.href = new URL(`../../index.html#${prefix}${fragment}`, import.meta.url).href;
    this.#shell.link.hidden = false;
  }

  /**
   * @param {string} type
   * @param {object} detail
   */
  #tell(type, detail) {
    const options = { detail, bubbles: true, composed: true };
    this.#element.dispatchEvent(new CustomEvent(`groupscope-${type}`, options));
  }
}
