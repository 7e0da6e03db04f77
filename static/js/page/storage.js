// Storage may be switched off or full, and the page works without it.

/** @typedef {"localStorage" | "sessionStorage"} Area */

/**
 * @param {Area} area
 * @param {string} key
 */
export function recall(area, key) {
  try {
    return JSON.parse(window[area].getItem(`groupscope.${key}`) ?? "null");
  } catch {
    return null;
  }
}

/**
 * Returns whether it was stored. If not, no older value stays in its place.
 * @param {Area} area
 * @param {string} key
 * @param {unknown} value
 */
export function remember(area, key, value) {
  try {
    window[area].removeItem(`groupscope.${key}`);
    window[area].setItem(`groupscope.${key}`, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}
