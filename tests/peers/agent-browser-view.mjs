// `node agent-browser-view.mjs URL…` prints `{url, ms, text}` for each URL, from `snapshot -i`.
// The time includes starting the native command, as it does for any user of that tool.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { LOOPBACK_ONLY, VIEWPORT, browserPath, measure } from "./common.mjs";

// The package's Node wrapper would add Node's start-up to every call.
const COMMAND = fileURLToPath(
  new URL(`node_modules/agent-browser/bin/agent-browser-${process.platform}-${process.arch}`, import.meta.url),
);

/** agent-browser splits its `--args` at commas, which breaks the resolver rule, so we launch for it. */
function launch(profile) {
  const flags = [
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--remote-debugging-port=0",
    `--user-data-dir=${profile}`,
    ...LOOPBACK_ONLY,
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
  ];
  return spawn(browserPath(), [...flags, "about:blank"], { stdio: ["ignore", "ignore", "pipe"] });
}

function debuggingPort(browser) {
  return new Promise((resolve, reject) => {
    let log = "";
    browser.stderr.on("data", (chunk) => {
      log += chunk;
      const port = log.match(/DevTools listening on ws:\/\/[^:]+:(\d+)\//)?.[1];
      if (port) resolve(port);
    });
    browser.on("exit", () => reject(new Error(`The browser did not start:\n${log}`)));
  });
}

async function printViews(port, folder) {
  const env = { ...process.env, AGENT_BROWSER_SOCKET_DIR: folder, AGENT_BROWSER_IDLE_TIMEOUT_MS: "60000" };
  const run = async (...args) => (await promisify(execFile)(COMMAND, args, { env, maxBuffer: 2 ** 28 })).stdout;
  try {
    await run("connect", port);
    await run("set", "viewport", String(VIEWPORT.width), String(VIEWPORT.height));
    for (const url of process.argv.slice(2)) {
      await run("open", url);
      console.log(JSON.stringify({ url, ...(await measure(() => run("snapshot", "-i"))) }));
    }
  } finally {
    await run("close");
  }
}

const folder = await mkdtemp(join(tmpdir(), "shannon-peer-"));
const browser = launch(join(folder, "profile"));
const closed = once(browser, "close");
try {
  await printViews(await debuggingPort(browser), folder);
} finally {
  browser.kill();
  await closed;
  await rm(folder, { recursive: true, force: true, maxRetries: 5 });
}
