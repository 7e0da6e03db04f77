// embed.html: one widget, with its attributes from the query and its place from the fragment.

import { readLink } from "../link.js";

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const query = new URLSearchParams(location.search);

async function show() {
  const lab = document.createElement("groupscope-lab");
  try {
    const { scenario, step, selected, field } = query.has("src")
      ? {}
      : await readLink(location.hash.slice(1));
    const fromLink = Object.entries({ step: selected || step, field });
    for (const [name, value] of fromLink) if (value) lab.setAttribute(name, value);
    for (const name of ["view", "theme", "src", "step", "field", "readonly", "title"]) {
      if (query.has(name)) lab.setAttribute(name, query.get(name) ?? "");
    }
    main.replaceChildren(Object.assign(lab, { scenario }));
  } catch (error) {
    const textContent = /** @type {Error} */ (error).message;
    main.replaceChildren(
      Object.assign(document.createElement("p"), { role: "alert", textContent }),
    );
  }
}

// With `src` the text is this site's, which the embedding page may have no right to read.
if (parent !== window && !query.has("src")) {
  for (const name of ["ready", "step", "field", "change", "error"]) {
    addEventListener(`groupscope-${name}`, (event) => {
      parent.postMessage(
        { type: event.type, detail: /** @type {CustomEvent} */ (event).detail },
        "*",
      );
    });
  }
}
addEventListener("hashchange", show);
show();
