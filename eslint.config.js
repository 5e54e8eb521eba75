import js from "@eslint/js";
import globals from "globals";

// The studio's files from before this check. Add no new one.
const UNCHECKED = [
  "board", "cards", "controller", "curve", "dom", "draft", "fields", "files", "gallery", "heatmap", "keys", "main",
  "meanings", "notice", "orders", "painting", "picker", "play", "pump", "shelves", "socket", "sprites", "state",
  "status", "storage", "styles", "targets", "training", "transport", "watching",
];

export default [
  { ignores: [".*/", "rl_runs/", "examples/browser/dungeon/", ...UNCHECKED.map((name) => `pcgrl/studio/page/${name}.js`)] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["**/*.js"], languageOptions: { globals: globals.browser } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
];
