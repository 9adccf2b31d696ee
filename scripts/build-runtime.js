// Bundles src/pywebmcp/_runtime into src/pywebmcp/_static, which is committed so that installing needs no Node.js.
// With --check, fails if what is committed is not what the source gives.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";
import { minify } from "terser";

const source = fileURLToPath(new URL("../src/pywebmcp/_runtime/", import.meta.url));
const output = fileURLToPath(new URL("../src/pywebmcp/_static/", import.meta.url));
const entries = [
  "runtime",
  "calls",
  "controls",
  "fields",
  "effects",
  "refusals",
  "strays",
  "csrf",
  "approval",
  "push",
  "progress",
  "forms",
  "inspector",
  "live",
];

mkdirSync(output, { recursive: true });
let mangleCache = {}; // Shared, so that every file agrees on the short names of `members_`.
for (const name of entries) {
  const isScript = name === "runtime" || name === "live";
  const bundle = await build({
    entryPoints: [`${source}${name}.js`],
    bundle: true,
    write: false,
    minify: true,
    format: isScript ? "iife" : "esm",
    target: "es2022",
    loader: { ".css": "text" },
    mangleProps: /[a-z]_$/,
    mangleCache,
  });
  mangleCache = bundle.mangleCache;
  const { code } = await minify(bundle.outputFiles[0].text.replace('"use strict";', ""), {
    module: !isScript,
    ecma: 2022,
    compress: { passes: 3, hoist_props: true, unsafe_arrows: true },
  });
  const file = `${output}${name}.js`;
  if (!process.argv.includes("--check")) writeFileSync(file, `${code}\n`);
  else if (readFileSync(file, "utf8") !== `${code}\n`) throw new Error(`${file} is out of date. Run: npm run build`);
  console.log(`${name}.js: ${gzipSync(code, { level: 9 }).length} bytes gzipped`);
}
