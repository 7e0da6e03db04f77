import init from "../groupscope_web.js";

/** @type {Promise<unknown> | undefined} */
let loading;

/** Fetches the main module once, or again after a failure. */
export function loadWasm() {
  loading ??= init({ module_or_path: fetchWasm("groupscope_web_bg.wasm") });
  loading.catch(() => (loading = undefined));
  return loading;
}

/**
 * A browser compiles a module as it arrives only if its type is wasm's, which not every host knows.
 * The loader of the parts uses this too.
 * @param {string | URL} file In the site.
 */
export async function fetchWasm(file) {
  const response = await fetchFile(file);
  const headers = { "content-type": "application/wasm" };
  const isTyped = response.headers.get("content-type") === headers["content-type"];
  return isTyped ? response : new Response(response.body, { headers });
}

/** @param {string | URL} file In the site, unless it is a whole address. */
export async function fetchFile(file) {
  const url = new URL(file, new URL("..", import.meta.url));
  const response = await fetch(url);
  if (!response.ok) throw new Error(`status ${response.status} for ${url}`);
  return response;
}
