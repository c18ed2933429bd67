// SPDX-License-Identifier: LGPL-2.1-or-later
// The page's scripts share one scope, in which tsc checks the names.
const { configs } = require("@eslint/js");

module.exports = [
  configs.recommended,
  {
    languageOptions: { sourceType: "script" },
    rules: {
      eqeqeq: "error",
      "no-undef": "off",
      "no-unused-vars": ["error", { vars: "local" }],
      "no-restricted-properties": ["error", { property: "innerHTML" }, { property: "outerHTML" }],
      "prefer-const": "error",
    },
  },
];
