import { recall, remember } from "./storage.js";

/** @param {HTMLElement} button */
export function offerThemes(button) {
  const { dataset } = document.documentElement;
  const system = () => (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  dataset.theme = recall("localStorage", "theme") ?? "";
  button.addEventListener("click", () => {
    const theme = (dataset.theme || system()) === "dark" ? "light" : "dark";
    // Whoever switches back follows their system again.
    dataset.theme = theme === system() ? "" : theme;
    remember("localStorage", "theme", dataset.theme);
  });
}
