/**
 * Presses the button that shows and that has the key among its `aria-keyshortcuts`.
 * @param {KeyboardEvent} event
 * @param {ParentNode[]} scopes The first that has such a button wins.
 */
export function pressShortcut(event, ...scopes) {
  if (!/^\w$/.test(event.key) || event.repeat || isTyping(event)) return;
  const selector = `button[aria-keyshortcuts="${event.key.toLowerCase()}"]`;
  const buttons = scopes.flatMap((scope) => [...scope.querySelectorAll(selector)]);
  const button = buttons.find((it) => it.checkVisibility());
  if (!(button instanceof HTMLElement)) return;
  event.preventDefault();
  button.click();
}

/**
 * Whether the key belongs to the browser, or to the control that has the focus.
 * @param {KeyboardEvent} event
 */
export function isTyping(event) {
  const [target] = event.composedPath();
  const fields = "textarea, select, input:not([type=range], [type=checkbox])";
  const isInField = target instanceof Element && target.matches(fields);
  return isInField || event.altKey || event.ctrlKey || event.metaKey;
}
