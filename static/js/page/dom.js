/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * Opens the dialog on a click of the button, and closes it on a click beside it.
 * @param {string} id The button's. The dialog's has `-dialog` after it.
 * @param {() => unknown} [prepare]
 */
export function offerDialog(id, prepare) {
  const dialog = /** @type {HTMLDialogElement} */ (byId(`${id}-dialog`));
  byId(id).addEventListener("click", async () => {
    await prepare?.();
    dialog.showModal();
  });
  dialog.addEventListener("pointerdown", ({ target, clientX, clientY }) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const isBeside = clientX < left || clientX > right || clientY < top || clientY > bottom;
    if (target === dialog && isBeside) dialog.close();
  });
  return dialog;
}
