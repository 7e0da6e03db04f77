// How a visitor finds things on the page.

export const button = (page, name) => page.getByRole("button", { name, exact: true });

export const press = (page, name) => button(page, name).click();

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

export const choose = (page, name, option) =>
  page.getByRole("combobox", { name }).selectOption(option);

export async function scenarioText(page) {
  await page.getByRole("button", { name: /^Scenario text/ }).click();
  return page.getByRole("textbox", { name: "Scenario text" });
}
