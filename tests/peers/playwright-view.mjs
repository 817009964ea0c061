// `node playwright-view.mjs URL…` prints `{url, ms, text, controls}` for each URL: Playwright's AI
// snapshot, and the named controls in it, which the benchmarks take as the page's true controls.
// Playwright prints no name for a link whose children already spell it out, so those are not listed.

import { measure } from "./common.mjs";
import { withPage } from "./playwright-page.mjs";

const ROLES = new Set(["link", "button", "textbox", "searchbox", "combobox", "checkbox", "radio"]);

/**
 * A node is a YAML line such as `- link "Home" [ref=e4]:`. The name is a JSON string, or bare when
 * it starts and ends with a slash. YAML single quotes surround a key that has special characters.
 */
function controlsIn(snapshot) {
  return snapshot.split("\n").flatMap((line) => {
    const item = line.replace(/^\s*- /, "");
    const key = item.match(/^'((?:[^']|'')*)'/)?.[1].replaceAll("''", "'") ?? item;
    const [, role, quoted, bare] = key.match(/^(\w+) (?:("(?:[^"\\]|\\.)*")|(\/(?:.*?\/)?)(?= \[|:|$))/) ?? [];
    return ROLES.has(role) ? [{ role, name: bare ?? JSON.parse(quoted) }] : [];
  });
}

await withPage(async (page) => {
  for (const url of process.argv.slice(2)) {
    await page.goto(url);
    const { ms, text } = await measure(() => page.ariaSnapshot({ mode: "ai" }));
    console.log(JSON.stringify({ url, ms, text, controls: controlsIn(text) }));
  }
});
