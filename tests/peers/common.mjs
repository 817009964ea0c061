// The conditions that every peer is measured under. `browser_use_view.py` repeats them.

export const VIEWPORT = { width: 1280, height: 800 };
export const LOOPBACK_ONLY = [
  "--host-resolver-rules=MAP * ~NOTFOUND,EXCLUDE localhost,EXCLUDE 127.0.0.1",
  "--no-proxy-server",
];
const TIMED_RUNS = 5;

export function browserPath() {
  const path = process.env.SHANNON_BROWSER;
  if (!path) throw new Error("Set SHANNON_BROWSER to the path of Chromium.");
  return path;
}

/** Calls `view` once to warm up and then five times. Gives the median time and the last text. */
export async function measure(view) {
  let text = await view();
  const times = [];
  for (let run = 0; run < TIMED_RUNS; run++) {
    const start = performance.now();
    text = await view();
    times.push(performance.now() - start);
  }
  times.sort((a, b) => a - b);
  return { ms: times[Math.floor(TIMED_RUNS / 2)], text };
}
