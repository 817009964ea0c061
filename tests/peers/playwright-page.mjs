import { chromium } from "playwright-core";
import { LOOPBACK_ONLY, VIEWPORT, browserPath } from "./common.mjs";

/** Runs `use` with a page in a new headless browser, and closes the browser afterwards. */
export async function withPage(use) {
  const browser = await chromium.launch({ executablePath: browserPath(), args: LOOPBACK_ONLY });
  try {
    await use(await browser.newPage({ viewport: VIEWPORT }));
  } finally {
    await browser.close();
  }
}
