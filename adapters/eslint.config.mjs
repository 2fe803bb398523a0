import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["rust/target", "clients/.venv"] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  // Part of this adapter runs in the page.
  { files: ["chromium/*"], languageOptions: { globals: globals.browser } },
];
