/**
 * Replaces the two entry points that tsc wrote with bundles. Node spends most of a start finding and reading
 * hundreds of small files, and an overdue output waits for that. Also builds the dashboard.
 */
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build, type Plugin } from "esbuild";

/** Pure JavaScript that a start needs. Native add-ons and what optional features load stay in node_modules. */
const bundled = [
  "zod",
  "yaml",
  "mqtt",
  "lru-cache",
  "p-limit",
  "fastest-levenshtein",
  "double-metaphone",
  "color-name",
];
const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

/** zod's messages in some fifty other languages are half of its code, which every start would compile. */
const englishOnly: Plugin = {
  name: "english-only",
  setup: (bundler) =>
    bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    })),
};

rmSync("dist/bundle", { recursive: true, force: true });
const { metafile } = await build({
  // One build for both, so that a user's tool and the command that loads it share their classes.
  entryPoints: ["src/cli/main.ts", "src/index.ts"],
  outdir: "dist",
  // As deep as tsc's files, from which paths into the package are worked out.
  chunkNames: "bundle/[name]-[hash]",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20",
  minifyWhitespace: true,
  lineLimit: 200,
  external: Object.keys(dependencies).filter((name) => !bundled.includes(name)),
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  plugins: [englishOnly],
  metafile: true,
});

const client = "src/channels/dashboard/client";
const page = await build({
  entryPoints: ["index.html", "page.tsx"].map((name) => join(client, name)),
  outdir: "dist/dashboard",
  loader: { ".html": "copy" },
  bundle: true,
  format: "esm",
  // Phones stay in use long after their last update.
  target: ["chrome100", "firefox102", "safari15.4"],
  minify: true,
  metafile: true,
});

const packages = new Set(
  Object.keys({ ...metafile.inputs, ...page.metafile.inputs }).flatMap(
    (path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? [],
  ),
);
const notices = [...packages].sort().map((folder) => {
  const { name, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const texts = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  return [`## ${name} (${license})`, ...texts.map((file) => readFileSync(join(folder, file), "utf8"))].join(
    "\n\n",
  );
});
writeFileSync("dist/bundle/LICENSES.md", notices.join("\n"));
