// `node playwright-steps.mjs URL STEPS_JSON` loads the URL, performs the steps as an ordinary
// Playwright script would, and prints `{ms, title}`. Only the steps are timed. STEPS_JSON is an
// array of `{do, name, text?, option?}`, or the path of a file that holds one.

import { readFileSync } from "node:fs";
import { withPage } from "./playwright-page.mjs";

function perform(page, step) {
  const labelled = page.getByLabel(step.name, { exact: true });
  const withRole = (role) => page.getByRole(role, { name: step.name, exact: true });
  switch (step.do) {
    case "click":
      return labelled.or(withRole("button")).or(withRole("link")).click();
    case "type":
      return labelled.fill(step.text);
    case "select":
      return labelled.selectOption({ label: step.option });
    default:
      throw new Error(`Only click, type and select are supported, not "${step.do}".`);
  }
}

const [url, source] = process.argv.slice(2);
if (!source) {
  console.error("usage: node playwright-steps.mjs URL STEPS_JSON");
  process.exit(2);
}
const steps = JSON.parse(source.trimStart().startsWith("[") ? source : readFileSync(source, "utf8"));

await withPage(async (page) => {
  await page.goto(url);
  const start = performance.now();
  for (const step of steps) await perform(page, step);
  const ms = performance.now() - start;
  console.log(JSON.stringify({ ms, title: await page.title() }));
});
