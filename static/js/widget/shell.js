// What is around the views in a widget's shadow root.

import { pressShortcut } from "../shortcuts.js";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function create(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

export class Shell {
  /** Where the views are drawn. */
  root = create("div", { className: "mount" });
  link = create("a", { target: "_blank", rel: "noopener" }, "Open in playground");
  reset = create("button", { className: "link", hidden: true }, "Reset");

  #host;
  #shadow;
  #app;
  /** It inherits the host's text colour, and a transition tells when that changes, whatever the cause. */
  #probe = create("span", { className: "probe" });

  /**
   * @param {HTMLElement} host
   * @param {ShadowRoot} shadow
   */
  constructor(host, shadow) {
    this.#host = host;
    this.#shadow = shadow;
    const credit = create(
      "p",
      { className: "credit" },
      create("span", {}, "groupscope"),
      this.reset,
      this.link,
    );
    this.#app = create(
      "div",
      { className: "app framed", role: "group", lang: "en" },
      this.root,
      credit,
    );
    this.#probe.addEventListener("transitionend", () => this.followHost());

    // Documentation sites turn the page on an arrow key, and search on a letter. They cannot see
    // that a control in here has the focus.
    for (const type of /** @type {const} */ (["keydown", "keypress", "keyup"])) {
      this.#app.addEventListener(type, (event) => {
        if (event.ctrlKey || event.metaKey || event.key === "Tab" || event.key === "Escape") return;
        event.stopPropagation();
        if (type === "keydown") pressShortcut(event, this.root);
      });
    }
  }

  /** @param {CSSStyleSheet} sheet */
  show(sheet) {
    const [own] = this.#shadow.adoptedStyleSheets;
    this.#shadow.adoptedStyleSheets = [own, sheet];
    this.#shadow.replaceChildren(this.#probe, create("div", { className: "widget" }, this.#app));
    this.followHost();
  }

  /** Yew never lets go of a root, which would keep the whole element alive. */
  dropRoot() {
    const used = this.root;
    this.root = create("div", { className: "mount" });
    used.replaceWith(this.root);
  }

  /**
   * @param {string} message
   * @param {boolean} showsContent Whether what is inside the element shows below the message.
   */
  refuse(message, showsContent) {
    const note = create("p", { className: "placeholder", role: "alert" }, message);
    this.#shadow.replaceChildren(note, ...(showsContent ? [create("slot", {})] : []));
  }

  followHost() {
    const forced = this.#host.getAttribute("theme");
    const followed = isLight(getComputedStyle(this.#probe).color) ? "dark" : "light";
    this.#app.dataset.theme = forced === "light" || forced === "dark" ? forced : followed;
    const isAeron = this.#host.getAttribute("view") === "schemes";
    this.#app.ariaLabel =
      this.#host.title || (isAeron ? "Ways to share an Aeron stream" : "A Kafka consumer group");
    this.link.textContent = isAeron ? "Open in Schemes" : "Open in playground";
  }
}

/** @param {string} colour As `getComputedStyle` gives it. */
function isLight(colour) {
  const [first, second, third] = (colour.replace(/^color\(\S+/, "").match(/[\d.]+/g) ?? []).map(
    Number,
  );
  if (/^(ok)?l(ab|ch)/.test(colour)) return first > (colour.startsWith("ok") ? 0.6 : 55);
  return (0.3 * first + 0.59 * second + 0.11 * third) / (colour.startsWith("rgb") ? 255 : 1) > 0.52;
}
