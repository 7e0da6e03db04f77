// Keeps the address and the page in step, so that a reload or Back loses nothing.
//
//   #s1.…  #compare/s1.…  #schemes/s1.…  #lessons  #lessons/NAME  #explain  #live  #live/GROUP

import { readLink, writeLink } from "../link.js";
import { recall, remember } from "./storage.js";

/** @typedef {import("../types.js").Desk} Desk */
/** @typedef {import("../types.js").Place} Place */
/** @typedef {import("../types.js").Route} Route */
/** @typedef {{ hash?: string, place?: Place, schemes?: Place, leftMs?: number }} Kept */

/**
 * @typedef {object} Screen
 * @property {(route: Route) => void} show
 * @property {(desk: Desk, place: Place) => void} open
 * @property {(message: string) => void} complain An empty one takes the last away.
 */

/** Safari allows 100 changes of the address in 10 s, and playing makes 300. */
const WRITE_PAUSE_MS = 200;
const KEY = "playground.1";

/**
 * Whose place a tab has in its address, if any.
 * @param {string} tab
 * @returns {Desk | undefined}
 */
export const deskOf = (tab) =>
  tab === "schemes" ? tab : tab === "playground" || tab === "compare" ? "playground" : undefined;

class DeskState {
  /** @type {Place} */
  place = {};
  /** The first example as a visitor finds it, which needs no link. */
  landing = "";
  /** @type {number | undefined} */
  replacements;
  /** Whether another tab has sent it a scenario. */
  isHandedOne = false;
}

export class Address {
  /** @type {Route} */
  route = { tab: "playground", name: "" };
  /** Settles once the route and the places are those of the address. */
  started;

  #screen;
  #desks = { playground: new DeskState(), schemes: new DeskState() };
  /** @type {Record<string, string>} The lesson and the group that each tab was last on. */
  #names = {};
  /** Compressing takes a moment, and the history must get its entries in order. */
  #queue = Promise.resolve();
  /** Counts the reader's moves through the history. A write is for the entry that it began on. */
  #journeys = 0;
  /** Whether the places are those of this entry. They are not while its link is being read. */
  #hasArrived = false;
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
      const [place, schemes] = [this.placeAt("playground"), this.placeAt("schemes")];
      const hash = this.#hasArrived ? location.hash : undefined;
      remember("sessionStorage", KEY, { hash, place, schemes, leftMs: Date.now() });
    });
  }

  /** That of the tab that shows, or else the playground's. */
  get place() {
    return this.placeAt(deskOf(this.route.tab) ?? "playground");
  }

  /** @param {Desk} desk */
  placeAt(desk) {
    return this.#desks[desk].place;
  }

  /** @param {Desk} desk It is about to get another tab's scenario. */
  handTo(desk) {
    this.#desks[desk].isHandedOne = true;
    this.go(desk);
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

  /**
   * @param {Desk} name
   * @param {import("../types.js").Standing} standing
   */
  moved(name, { place, replacements }) {
    const desk = this.#desks[name];
    const isFirst = desk.replacements === undefined;
    const isReplaced = !isFirst && replacements !== desk.replacements;
    const isLanding = isFirst && !desk.place.scenario && !desk.isHandedOne;
    if (isLanding) desk.landing = JSON.stringify(place);
    if (isReplaced) this.#flush();
    Object.assign(desk, { place, replacements });
    if ((isFirst && !desk.isHandedOne) || deskOf(this.route.tab) !== name) return;
    if (isReplaced) return this.#write("pushState");
    this.#isStale = true;
    if (this.#pause === undefined) this.#flush();
  }

  /** The whole link to what shows, whatever the address has. */
  async link() {
    const prefix = this.route.tab === "playground" ? "" : `${this.route.tab}/`;
    return new URL(`#${prefix}${await writeLink(this.place)}`, location.href).href;
  }

  /** @param {Kept} [kept] What the page left, if it has just loaded. */
  async #follow(kept) {
    const journey = ++this.#journeys;
    this.#isStale = this.#hasArrived = false;
    // A reload fetches the address that it began with, and the page may have moved on meanwhile.
    const isOvertaken = kept?.hash !== undefined && kept.hash !== location.hash && isReloadOf(kept);
    const places = { playground: kept?.place, schemes: kept?.schemes };
    try {
      const { link, ...route } = parse(location.hash);
      this.#screen.complain("");
      this.#show(route);
      const desk = deskOf(route.tab);
      if (kept?.hash !== location.hash && !isOvertaken) {
        if (link) places[desk ?? "playground"] = await readLink(link);
        // An entry of ours without a link is the first example. One that was typed changes nothing.
        else if (desk && (kept || history.state)) places[desk] = {};
      }
    } catch (error) {
      this.#show(this.route);
      this.#screen.complain(/** @type {Error} */ (error).message);
    }
    if (journey !== this.#journeys) return;
    this.#hasArrived = true;
    for (const desk of /** @type {const} */ (["playground", "schemes"])) {
      const place = places[desk];
      if (!place) continue;
      this.#desks[desk].place = place;
      this.#screen.open(desk, place);
    }
    if (isOvertaken) this.#write("replaceState");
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
    const desk = deskOf(tab);
    const needsLink = desk && place.scenario && JSON.stringify(place) !== this.#desks[desk].landing;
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
 * A page is left only once its reload has begun, so whatever is older came from another page.
 * @param {Kept} kept
 */
function isReloadOf({ leftMs = 0 }) {
  const [entry] = performance.getEntriesByType("navigation");
  const type = /** @type {PerformanceNavigationTiming | undefined} */ (entry)?.type;
  return type === "reload" && Math.abs(Date.now() - leftMs) <= performance.now();
}

/**
 * Whatever names no tab is taken for a link, which then says that it is damaged.
 * @param {string} hash
 */
function parse(hash) {
  const [, tab, rest = ""] =
    /^#(playground|compare|lessons|explain|live|schemes)(?:\/(.*))?$/.exec(hash) ?? [];
  if (!tab) return { tab: "playground", name: "", link: hash.slice(1) };
  if (deskOf(tab)) return { tab, name: "", link: rest };
  try {
    return { tab, name: decodeURIComponent(rest), link: "" };
  } catch {
    return { tab, name: "", link: "%" };
  }
}
