// Patterns are relative to the repository's root, where `cargo xtask test lint` runs ESLint.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    // Tests need the browser's names too, for the functions that they run inside the page.
    languageOptions: { globals: globals.browser },
    rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" },
  },
  { files: ["tests/**", "web/npm/node.js"], languageOptions: { globals: globals.nodeBuiltin } },
];
