// Runs the service worker's reading jobs, each in a Web Worker of its own, so that a panic or a hang costs one job.
// A service worker cannot start one itself. `crates/chrome/src/offscreen.rs` is the other end.

const JOB_MS = 30_000;
const IDLE_MS = 30_000;

/** Jobs take turns, which bounds their memory. @type {Promise<unknown>} */
let queue = Promise.resolve();
let jobs = 0;
let idleTimer = setTimeout(() => close(), IDLE_MS);

chrome.runtime.onMessage.addListener((message, sender, respond) => {
  if (sender.tab || sender.url !== chrome.runtime.getURL('worker.js') || message?.to !== 'reader') return false;
  clearTimeout(idleTimer);
  jobs++;
  queue = queue.then(() => run(message)).then(outcome => {
    if (--jobs === 0) idleTimer = setTimeout(() => close(), IDLE_MS);
    respond(outcome);
  });
  return true;
});

/** @param {ReaderJob} job @returns {Promise<ReaderOutcome>} */
function run(job) {
  const worker = new Worker('reader-worker.js', { type: 'module' });
  /** @type {Promise<ReaderOutcome>} */
  const outcome = new Promise(done => {
    worker.onmessage = ({ data }) => done(data);
    worker.onerror = () => done({ fault: 'failed' });
    setTimeout(done, JOB_MS, { fault: 'slow' });
    worker.postMessage(job);
  });
  return outcome.finally(() => worker.terminate());
}
