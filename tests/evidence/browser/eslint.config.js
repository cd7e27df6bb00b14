// For the report's scripts, which the page runs as one, and the runner. ESLint is started in src.
module.exports = [
  require("@eslint/js").configs.recommended,
  { languageOptions: { sourceType: "script", globals: require("globals").browser } },
  { files: ["**/*.mjs"], languageOptions: { sourceType: "module", globals: require("globals").node } },
];
