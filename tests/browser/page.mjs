// How a visitor finds things on the page.

export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** Waits while the page says that it is fetching one of its parts. */
export const fetched = (page) => page.locator(".fetching").first().waitFor({ state: "detached" });

export async function press(page, name) {
  await button(page, name).click();
  await fetched(page);
}

export const groupState = (page) =>
  page.getByRole("region", { name: "Coordinator" }).locator("[aria-current]").innerText();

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
