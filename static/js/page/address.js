// Keeps the address and the page in step, so that a reload or Back loses nothing.
//
//   #s1.…  #compare/s1.…  #lessons  #lessons/NAME  #explain  #live  #live/GROUP

import { readLink, writeLink } from "../link.js";
import { recall, remember } from "./storage.js";

/** @typedef {import("../types.js").Place} Place */
/** @typedef {import("../types.js").Route} Route */

/**
 * @typedef {object} Screen
 * @property {(route: Route) => void} show
 * @property {(place: Place) => void} open
 * @property {(message: string) => void} complain An empty one takes the last away.
 */

/** Safari allows 100 changes of the address in 10 s, and playing makes 300. */
const WRITE_PAUSE_MS = 200;
const KEY = "playground.1";

const hasPlace = (/** @type {string} */ tab) => tab === "playground" || tab === "compare";

export class Address {
  /** @type {Route} */
  route = { tab: "playground", name: "" };
  /** @type {Place} */
  place = {};
  /** Settles once `route` and `place` are those of the address. */
  started;

  #screen;
  /** The first example as a visitor finds it, which needs no link. */
  #landing = "";
  /** @type {number | undefined} */
  #replacements;
  /** @type {Record<string, string>} The lesson and the group that each tab was last on. */
  #names = {};
  /** Compressing takes a moment, and the history must get its entries in order. */
  #queue = Promise.resolve();
  /** Counts the reader's moves through the history. A write is for the entry that it began on. */
  #journeys = 0;
  /** @type {number | undefined} */
  #pause;
  #isStale = false;

  /** @param {Screen} screen */
  constructor(screen) {
    this.#screen = screen;
    this.started = this.#follow(recall("sessionStorage", KEY) ?? {});
    addEventListener("popstate", () => this.#follow());
    // The address may be a moment behind, and on some tabs it holds no place.
    addEventListener("pagehide", () => {
      remember("sessionStorage", KEY, { hash: location.hash, place: this.place });
    });
  }

  /** @param {string} tab A second click on Lessons leads back to the list. */
  go(tab) {
    const isSame = tab === this.route.tab;
    if (isSame && !(tab === "lessons" && this.route.name)) return;
    this.#flush();
    this.#show({ tab, name: isSame ? "" : (this.#names[tab] ?? "") });
    this.#screen.complain("");
    this.#write("pushState");
  }

  /**
   * @param {string} tab
   * @param {string} name
   */
  rename(tab, name) {
    this.#names[tab] = name;
    if (tab !== this.route.tab) return;
    this.route = { tab, name };
    this.#write("replaceState");
  }

  /** @param {import("../types.js").Standing} standing */
  moved({ place, replacements }) {
    const isFirst = this.#replacements === undefined;
    const isReplaced = !isFirst && replacements !== this.#replacements;
    if (isFirst && !this.place.scenario) this.#landing = JSON.stringify(place);
    if (isReplaced) this.#flush();
    this.place = place;
    this.#replacements = replacements;
    if (isFirst || !hasPlace(this.route.tab)) return;
    if (isReplaced) return this.#write("pushState");
    this.#isStale = true;
    if (this.#pause === undefined) this.#flush();
  }

  /** The whole link to what shows, whatever the address has. */
  async link() {
    const prefix = this.route.tab === "compare" ? "compare/" : "";
    return new URL(`#${prefix}${await writeLink(this.place)}`, location.href).href;
  }

  /** @param {{ hash?: string, place?: Place }} [kept] What the page left, if it has just loaded. */
  async #follow(kept) {
    const journey = ++this.#journeys;
    this.#isStale = false;
    let place = kept?.place;
    try {
      const { link, ...route } = parse(location.hash);
      this.#screen.complain("");
      this.#show(route);
      // An entry of ours without a link is the first example. One that was typed changes nothing.
      const isLanding = hasPlace(route.tab) && (kept || history.state);
      if (kept?.hash !== location.hash)
        place = link ? await readLink(link) : isLanding ? {} : place;
    } catch (error) {
      this.#show(this.route);
      this.#screen.complain(/** @type {Error} */ (error).message);
    }
    if (!place || journey !== this.#journeys) return;
    this.place = place;
    this.#screen.open(place);
  }

  /** @param {Route} route */
  #show(route) {
    this.route = route;
    if (route.name || route.tab === "lessons") this.#names[route.tab] = route.name;
    this.#screen.show(route);
  }

  #flush() {
    if (!this.#isStale) return;
    this.#write("replaceState");
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => {
      this.#pause = undefined;
      this.#flush();
    }, WRITE_PAUSE_MS);
  }

  /** @param {"pushState" | "replaceState"} how */
  #write(how) {
    const [{ tab, name }, place, journey] = [this.route, this.place, this.#journeys];
    const needsLink = hasPlace(tab) && place.scenario && JSON.stringify(place) !== this.#landing;
    this.#isStale = false;
    const write = async () => {
      const rest = needsLink ? await writeLink(place) : encodeURIComponent(name);
      const hash = [tab === "playground" ? "" : tab, rest].filter(Boolean).join("/");
      if (journey !== this.#journeys) return;
      if (how === "pushState") history.replaceState(true, "");
      history[how](true, "", hash ? `#${hash}` : location.pathname + location.search);
    };
    // A browser that refuses one change may take the next.
    this.#queue = this.#queue.then(write).catch(() => {});
  }
}

/**
 * Whatever names no tab is taken for a link, which then says that it is damaged.
 * @param {string} hash
 */
function parse(hash) {
  const [, tab, rest = ""] =
    /^#(playground|compare|lessons|explain|live)(?:\/(.*))?$/.exec(hash) ?? [];
  if (!tab) return { tab: "playground", name: "", link: hash.slice(1) };
  if (hasPlace(tab)) return { tab, name: "", link: rest };
  try {
    return { tab, name: decodeURIComponent(rest), link: "" };
  } catch {
    return { tab, name: "", link: "%" };
  }
}
