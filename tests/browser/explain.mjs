// How a visitor uses the Explain tab.
import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";

import { IS_FIREFOX } from "./harness.mjs";
import { button, press } from "./page.mjs";

export const recorded = (name) =>
  fileURLToPath(new URL(`../fixtures/recorded/${name}`, import.meta.url));
export const textOf = (name) => readFileSync(recorded(name), "utf8");

export const box = (page) => page.getByRole("textbox", { name: "Text to explain" });

/** Waits until every input is read and explained. */
export const settled = (page) => page.locator(".explain:not(.working)").waitFor();

export async function paste(page, text) {
  await press(page, "Explain");
  await box(page).fill(text);
  await settled(page);
}

/** `files` are paths, or objects with a name and a buffer. It does not wait for them to be read. */
export async function offer(page, files) {
  await press(page, "Explain");
  const typed = (file) => (file.buffer ? { mimeType: "application/octet-stream", ...file } : file);
  // A stock Firefox does not report its file dialog.
  if (IS_FIREFOX) return page.locator(".explain input[type=file]").setInputFiles(files.map(typed));
  const choosing = page.waitForEvent("filechooser");
  await button(page, "Choose files").click();
  await (await choosing).setFiles(files.map(typed));
}

export async function pick(page, ...files) {
  await offer(page, files);
  await page.locator(".entry").first().waitFor();
  await settled(page);
}

/** Drops recorded files on the tab. */
export async function drop(page, ...names) {
  await press(page, "Explain");
  const files = names.map((name) => [name, readFileSync(recorded(name)).toString("base64")]);
  const dataTransfer = await page.evaluateHandle((all) => {
    const transfer = new DataTransfer();
    for (const [name, base64] of all) {
      const bytes = Uint8Array.from(atob(base64), (it) => it.charCodeAt(0));
      transfer.items.add(new File([bytes], name.split("/").pop()));
    }
    return transfer;
  }, files);
  await page.locator(".views").dispatchEvent("drop", { dataTransfer });
  await settled(page);
}

export async function example(page, title) {
  await press(page, "Explain");
  await page.locator(".example", { has: page.getByText(title, { exact: true }) }).click();
  await settled(page);
}

export async function override(page, name, option) {
  await page.getByRole("combobox", { name }).selectOption(option);
  await settled(page);
}

export async function clear(page) {
  const removals = page.getByRole("button", { name: /^Remove / });
  while ((await removals.count()) > 0) await removals.first().click();
  await settled(page);
}

/** The rebalances, each with its cells by heading. */
export const rows = (page) =>
  page.locator(".cause").evaluateAll((all) =>
    all.map((row) => {
      const cells = [...row.querySelectorAll("[data-label]")];
      return Object.fromEntries(cells.map((cell) => [cell.dataset.label, cell.textContent]));
    }),
  );

export const causes = async (page) => (await rows(page)).map((row) => row["Set off by"]);

/** Presses the button, and returns the name and the bytes of the file that it saves. */
export async function saved(page, label) {
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, label)]);
  return { name: download.suggestedFilename(), buffer: await readFile(await download.path()) };
}
