// Finds the requests that the page repeats by itself, so that they are not attributed to an input.

/** Requests come from a timer if most of their gaps are within this share of the median. */
const RHYTHM_TOLERANCE = 0.25;
const MIN_PERIOD_MS = 100;
const RECENT_GAPS = 9;
/** A poll that is due this soon could be taken for the reply to an input. */
const DUE_MS = 700;
const MAX_WAIT_MS = 1500;

/** @type {Promise<{polled: string[], beacons: string[]}> | null} */
let atFirstInput = null;

/** The addresses that the page polls, and those that it sent a beacon to. Later repeats may be caused by Shannon. */
export function backgroundTraffic() {
  return (atFirstInput ??= findTraffic());
}

async function findTraffic() {
  const entries = /** @type {PerformanceResourceTiming[]} */ (performance.getEntriesByType('resource'));
  const sent = entries.filter(entry => ['fetch', 'xmlhttprequest', 'beacon'].includes(entry.initiatorType));
  const firstInputAt = performance.getEntriesByType('first-input')[0]?.startTime ?? Infinity;
  const [polled, beacons, due] = /** @type {string[][]} */ ([[], [], []]);
  for (const [address, same] of Map.groupBy(sent, addressOf)) {
    const period = periodOf(same.map(entry => entry.startTime));
    if (same[0].initiatorType === 'beacon' && same[0].startTime < firstInputAt) beacons.push(address);
    else if (period !== null) {
      polled.push(address);
      const dueIn = same[same.length - 1].startTime + period - performance.now();
      if (dueIn > -MAX_WAIT_MS && dueIn < DUE_MS) due.push(address);
    }
  }
  // The debugger then sees each before the input, and recognizes it afterwards.
  if (due.length > 0) await nextRequests(new Set(due));
  return { polled, beacons };
}

/** @param {PerformanceEntry} entry */
function addressOf(entry) {
  return entry.name.split('?')[0];
}

/** The period of a timer that fired at these times. A busy machine delays some of them. @param {number[]} times */
function periodOf(times) {
  const gaps = times.slice(1).map((time, index) => time - times[index]).slice(-RECENT_GAPS).sort((a, b) => a - b);
  const median = gaps[gaps.length >> 1];
  const steady = gaps.filter(gap => Math.abs(gap - median) < median * RHYTHM_TOLERANCE).length;
  const isSteady = steady > gaps.length / 2 && steady >= (navigator.userActivation.hasBeenActive ? 3 : 2);
  return isSteady && median > MIN_PERIOD_MS ? median : null;
}

/** Resolves once each of these addresses has been requested anew. @param {Set<string>} addresses @returns {Promise<void>} */
function nextRequests(addresses) {
  const since = performance.now();
  return new Promise(done => {
    const end = () => done(observer.disconnect());
    const observer = new PerformanceObserver(list => {
      for (const entry of list.getEntries()) if (entry.startTime > since) addresses.delete(addressOf(entry));
      if (addresses.size === 0) end();
    });
    observer.observe({ type: 'resource' });
    AbortSignal.timeout(MAX_WAIT_MS).addEventListener('abort', end);
  });
}
