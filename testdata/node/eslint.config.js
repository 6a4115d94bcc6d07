// The lint rules for all the repository's JavaScript; .ci/run applies them.
import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["engine/web/**"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.mjs", "testdata/**"], languageOptions: { globals: globals.node } },
];
