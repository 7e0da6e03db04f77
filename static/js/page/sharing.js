// The Share and Embed dialogs.

import { byId, offerDialog } from "./dom.js";
import { snippet } from "./snippet.js";

/** Some chats and mail programs cut a link that is longer. */
const LONG_LINK_CHARS = 4000;

/** @param {import("./address.js").Address} address */
export function offerSharing(address) {
  const share = offerDialog("share", async () => {
    const link = await address.link();
    const isLong = link.length > LONG_LINK_CHARS;
    showLink(link, isLong ? "It is long, and some programs may cut it." : "");
  });
  const showLink = offerCopy(share);

  const options = /** @type {HTMLFormElement} */ (document.querySelector("#embed-dialog .options"));
  const write = async () => {
    const site = new URL(".", location.href);
    const isLocal = /^(localhost|127\.|\[::1\])/.test(site.host);
    const chosen = /** @type {Record<string, string>} */ (
      Object.fromEntries(new FormData(options))
    );
    byId("embed-local").hidden = !isLocal;
    showSnippet(await snippet(address.place, isLocal ? "groupscope/" : site.href, chosen), "");
  };
  const embed = offerDialog("embed", () => {
    const view = /** @type {HTMLSelectElement} */ (options.elements.namedItem("view"));
    const { tab } = address.route;
    // The two kinds of scenario have no view in common.
    for (const option of view.options)
      option.disabled = (option.value === "schemes") !== (tab === "schemes");
    if (tab !== "playground") view.value = tab;
    else if (["compare", "schemes"].includes(view.value)) view.value = "sequence";
    return write();
  });
  const showSnippet = offerCopy(embed);
  options.addEventListener("change", write);
}

/**
 * Returns the function that sets the dialog's text and remark.
 * @param {HTMLDialogElement} dialog
 */
function offerCopy(dialog) {
  const box = /** @type {HTMLTextAreaElement} */ (dialog.querySelector("textarea"));
  const status = /** @type {HTMLElement} */ (dialog.querySelector("[role=status]"));
  dialog.querySelector(".primary")?.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(box.value);
      status.textContent = "Copied.";
    } catch {
      // A page on plain HTTP has no clipboard.
      box.select();
      status.textContent = "It is selected: copy it with Ctrl-C or ⌘C.";
    }
  });
  return (/** @type {string} */ text, /** @type {string} */ remark) => {
    box.value = text;
    status.textContent = remark;
  };
}
