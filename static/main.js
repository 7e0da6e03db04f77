import { Page } from "./groupscope_web.js";
import { Address, deskOf } from "./js/page/address.js";
import { byId } from "./js/page/dom.js";
import { keepInputs, keptInputs } from "./js/page/inputs.js";
import { listenForKeys } from "./js/page/keys.js";
import { LiveTab } from "./js/page/live.js";
import { offerSharing } from "./js/page/sharing.js";
import { offerThemes } from "./js/page/theme.js";
import { loadWasm } from "./js/wasm.js";

const tabs = [...document.querySelectorAll(".masthead nav button")];
const banner = byId("banner");
const live = new LiveTab(byId("live"), (group) => address.rename("live", group));
/** @type {Page | undefined} */
let page;

const address = new Address({
  show,
  open: (desk, place) => page?.open(desk, place),
  complain(message) {
    banner.hidden = !message;
    banner.children[0].textContent = message;
  },
});

/** @param {import("./js/types.js").Route} route */
function show({ tab, name }) {
  for (const button of tabs) {
    if (button.getAttribute("data-tab") === tab) button.setAttribute("aria-current", "page");
    else button.removeAttribute("aria-current");
  }
  byId("share").hidden = byId("embed").hidden = !deskOf(tab);
  page?.show(tab, name);
  live.show(tab === "live", name);
}

for (const button of tabs) {
  button.addEventListener("click", () => address.go(button.getAttribute("data-tab") ?? ""));
}
banner.children[1].addEventListener("click", () => (banner.hidden = true));
offerThemes(byId("theme"));
offerSharing(address);
listenForKeys();

try {
  await Promise.all([loadWasm(), address.started]);
  const host = {
    moved: address.moved.bind(address),
    handTo: address.handTo.bind(address),
    keepInputs,
    keptInputs,
  };
  page = new Page(byId("root"), host, address.placeAt("playground"));
  page.open("schemes", address.placeAt("schemes"));
  show(address.route);
} catch (error) {
  const message = `groupscope could not start. Reload the page to try again. (${error})`;
  byId("root").children[0].textContent = message;
  throw error;
}
