// Builds the chat sites into a folder: a page and a script for each site, and the style sheet that they share.

import { readdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const [outdir] = process.argv.slice(2);
if (!outdir) {
  console.error("usage: node bundle.mjs OUTDIR");
  process.exit(2);
}

const source = fileURLToPath(new URL(".", import.meta.url));
const sites = (await readdir(join(source, "sites"))).map((file) => basename(file, ".js"));

await build({
  entryPoints: [join(source, "chat.css"), ...sites.map((site) => join(source, "sites", `${site}.js`))],
  entryNames: "[name]",
  outdir,
  bundle: true,
  format: "esm",
  minify: true,
  conditions: ["module", "production"],
  define: { "process.env.NODE_ENV": '"production"' },
});

const page = (site) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<link rel="stylesheet" href="/assets/chat.css">
<script type="module" src="/assets/${site}.js"></script>
<body></body>
</html>
`;
await Promise.all(sites.map((site) => writeFile(join(outdir, `${site}.html`), page(site))));
