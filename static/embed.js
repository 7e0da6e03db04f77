// Defines <groupscope-lab>. The rest is fetched when the first one comes into view.
(() => {
  "use strict";
  // Sites that swap pages without a reload may run this again.
  if (customElements.get("groupscope-lab")) return;
  const site = new URL(".", /** @type {HTMLScriptElement} */ (document.currentScript).src);

  // It takes its full height at once, so that the text below does not jump.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`
    :host { display: block; margin-block: 1em; min-height: 500px; height: var(--groupscope-height, 640px) }
    :host([view="playground"]), :host([view="schemes"]) { height: var(--groupscope-height, 760px) }
    :host([view="timeline"]) { height: var(--groupscope-height, 580px) }
    :host([hidden]) { display: none }
    .placeholder { box-sizing: border-box; display: grid; place-content: center; height: 100%; margin: 0;
      padding: 1em; border: 1px solid #8884; border-radius: 10px; text-align: center;
      text-transform: none; overflow-wrap: anywhere }
    :host(:not([hidden])) slot { display: block }
  `);

  const parsed = new Promise((resolve) => {
    if (document.readyState === "loading") addEventListener("DOMContentLoaded", resolve);
    else resolve(undefined);
  });

  const watcher = new IntersectionObserver(
    (entries) => {
      for (const { target, isIntersecting } of entries) {
        if (isIntersecting && target instanceof GroupscopeLab) wakers.get(target)?.();
      }
    },
    { rootMargin: "200px" },
  );
  /** @type {WeakMap<Element, () => void>} */
  const wakers = new WeakMap();

  class GroupscopeLab extends HTMLElement {
    static observedAttributes = ["view", "theme", "src", "step", "field", "readonly", "title"];

    #shadow = this.attachShadow({ mode: "open" });
    /** @type {import("./js/widget/lab.js").Lab | undefined} */
    #lab;
    /** @type {string | undefined} */
    #given;

    constructor() {
      super();
      this.#shadow.adoptedStyleSheets = [sheet];
      this.#say("Loading the figure…");
      wakers.set(this, () => this.#wake());
      // A script may have set it before the element was defined.
      if (Object.hasOwn(this, "scenario")) {
        this.#given = this.scenario;
        Reflect.deleteProperty(this, "scenario");
      }
    }

    /** The text that runs, with the reader's changes. Setting it replaces the element's own. */
    get scenario() {
      return this.#lab?.scenario ?? this.#given;
    }

    set scenario(text) {
      this.#given = text === undefined || text === null ? undefined : String(text);
      this.#lab?.give(this.#given);
    }

    connectedCallback() {
      parsed.then(() => {
        if (!this.isConnected) return;
        adoptStrayCode(this);
        watcher.observe(this);
      });
    }

    disconnectedCallback() {
      watcher.unobserve(this);
      this.#lab?.stop();
    }

    /** @param {string} name */
    attributeChangedCallback(name) {
      this.#lab?.hear(name);
    }

    async #wake() {
      try {
        const { Lab } = /** @type {typeof import("./js/widget/lab.js")} */ (
          await import(new URL("js/widget/lab.js", site).href)
        );
        if (!this.isConnected) return;
        this.#lab ??= new Lab(this, this.#shadow, this.#given);
        this.#lab.start();
      } catch (error) {
        const cause = site.protocol === "file:" ? "It needs a web server, not file://" : error;
        const message = `The figure could not be loaded from ${site}. (${cause})`;
        const detail = { message, line: null, column: null };
        this.#say(message);
        this.dispatchEvent(
          new CustomEvent("groupscope-error", { detail, bubbles: true, composed: true }),
        );
      }
    }

    /** @param {string} textContent */
    #say(textContent) {
      const note = Object.assign(document.createElement("p"), {
        className: "placeholder",
        textContent,
      });
      this.#shadow.replaceChildren(note);
    }
  }

  /**
   * Python-Markdown, and so MkDocs, wraps the opening tag in a paragraph of its own. The browser
   * closes the element with that paragraph, which leaves the code block just after it.
   * @param {Element} lab
   */
  function adoptStrayCode(lab) {
    const paragraph = lab.closest("p");
    const next = paragraph?.nextElementSibling;
    const isStranded =
      !lab.hasAttribute("src") && !lab.textContent?.trim() && paragraph?.lastElementChild === lab;
    if (isStranded && next?.matches("pre, :has(> pre), :has(> .highlighttable)")) lab.append(next);
  }

  customElements.define("groupscope-lab", GroupscopeLab);
})();
