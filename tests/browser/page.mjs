// How a visitor finds things on the page.

export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** Waits while the page says that it is fetching one of its parts. */
export const fetched = (page) => page.locator(".fetching").first().waitFor({ state: "detached" });

export async function press(page, name) {
  await button(page, name).click();
  await fetched(page);
}

export const groupState = (page) =>
  page.getByRole("group", { name: "Coordinator" }).locator("[aria-current]").innerText();

export const partitionsOf = (page, name) =>
  page
    .getByRole("article", { name: `Member ${name}`, exact: true })
    .locator(".chip")
    .allInnerTexts();

export const field = (page, path) => page.locator(`[data-path="${path}"]:visible`);

export const markedBytes = async (page) =>
  Buffer.from((await page.locator(".octets mark:visible").allInnerTexts()).join(""), "hex");

export async function choose(page, name, option) {
  await page.getByRole("combobox", { name }).selectOption(option);
  await fetched(page);
}

export async function scenarioText(page) {
  await page.getByRole("button", { name: /^Scenario text/ }).click();
  return page.getByRole("textbox", { name: "Scenario text" });
}

/** Waits for a long run to be simulated to its end. */
export const simulated = (page) => page.getByText(/^simulating, at/).waitFor({ state: "detached" });

export async function openExample(page, title) {
  await choose(page, "Scenario", title);
  await simulated(page);
}

export const seek = (page, ms) => page.getByRole("slider", { name: "Time" }).fill(String(ms));

/** Key by key, since Firefox reports no change after Playwright's `fill`. */
export async function enter(input, value) {
  await input.selectText();
  await input.press("Backspace");
  await input.pressSequentially(value);
  await input.press("Enter");
}

export async function type(page, name, value) {
  await enter(page.getByRole("textbox", { name, exact: true }), value);
  await fetched(page);
}

/** Shows the panel of that name, and returns one of its sections. */
export async function results(page, name) {
  await page.getByRole("button", { name: /^Results/ }).click();
  await fetched(page);
  return page.getByRole("region", { name, exact: true });
}
