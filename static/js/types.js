// What the scripts and the wasm module hand each other. `web/src/place.rs` has the other side.

/**
 * Where a playground stands. A key that is missing or empty stands for the default.
 * @typedef {object} Place
 * @property {string} [scenario]
 * @property {string} [draft] What is in the editor, if that is not what runs.
 * @property {string} [step]
 * @property {string} [selected] The step that is being read, if it is an earlier one.
 * @property {string} [field]
 * @property {string} [panel]
 * @property {boolean} [every] Whether the messages that change nothing show too.
 */

/**
 * @typedef {object} Standing
 * @property {Place} place
 * @property {number | null} timeMs
 * @property {string} title
 * @property {string} narration
 * @property {number} replacements How often the scenario has been replaced whole.
 */

/** @typedef {"playground" | "schemes"} Desk A tab that has a scenario of its own. */

/**
 * @typedef {object} Route
 * @property {string} tab
 * @property {string} name A lesson or a live group; empty for none.
 */

/**
 * @typedef {object} KeptInputs
 * @property {{ name: string, file?: Blob }[]} inputs The Explain tab adds keys of its own.
 */

/**
 * @typedef {object} Host
 * @property {(desk: Desk, standing: Standing) => void} moved
 * @property {(desk: Desk) => void} handTo
 * @property {(kept: KeptInputs) => void} keepInputs
 * @property {() => KeptInputs} keptInputs
 */

/** @typedef {{ message: string, line: number | null, column: number | null }} Refusal */

/**
 * @typedef {object} Listener
 * @property {(standing: Standing) => void} moved
 * @property {(step: string, field: string, title: string) => void} showing
 * @property {(refusal: Refusal) => void} refused
 */

export {};
