const js = require("@eslint/js");
const globals = require("globals");

// `npm run lint` runs from the repository's root, so this covers every script in it.
module.exports = [
  { ignores: ["**/dist/", "**/build/", "**/.*/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" },
  },
];
