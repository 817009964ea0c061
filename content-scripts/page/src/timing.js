// Waits that stay short in a hidden tab, where frames stop and timers fire once a second at best.

const FRAME_MS = 16;
const LOAD_MS = 40;
const FRAMES_LOAD_MS = 2500;

/** Work that runs page handlers, held until the reply has gone. @type {(() => void)[]} */
const deferredWork = [];

/** Our own timers, and the page's brief ones. */
let harmlessTimers = 0;
addEventListener('brieftimer', () => harmlessTimers++);

/** `setTimeout`, counted so that the page's timers can be told from ours. @param {(value?: any) => unknown} work @param {number} ms */
function startTimer(work, ms) {
  harmlessTimers++;
  return setTimeout(work, ms);
}

/** How many timers that may be long the page has set so far. Chrome numbers those of all worlds in one sequence. */
function pageTimerCount() {
  const id = startTimer(() => {}, 0);
  clearTimeout(id);
  return id - harmlessTimers;
}

/** Resolves in a task of its own. Messages are not throttled. @returns {Promise<void>} */
function nextTask() {
  return new Promise(done => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => {
      port1.close();
      done();
    };
    port2.postMessage(null);
  });
}

/** @param {number} ms */
async function pause(ms) {
  const end = performance.now() + ms;
  if (!doc.hidden) await new Promise(done => startTimer(done, Math.ceil(ms)));
  else while (performance.now() < end) await nextTask();
}

/** Resolves at the next frame, or soon if none comes. @returns {Promise<unknown>} */
function nextFrame() {
  if (doc.hidden) return pause(FRAME_MS);
  return new Promise(done => {
    const timer = startTimer(done, 100);
    requestAnimationFrame(() => done(clearTimeout(timer)));
  });
}

/** Runs `work` once the reply is sent, since a page's handler may block on `alert()` or navigate. @param {() => void} work */
function afterReply(work) {
  deferredWork.push(work);
}

/** @param {Args<'loaded'>} args @returns {Promise<{}>} */
async function loadedOp({ limit }) {
  if (doc.readyState === 'loading') await nextEvent('DOMContentLoaded', limit);
  // Frames are ready only at `load`, and some scripts start then, but a slow advert can put it off for a long time.
  if (doc.readyState !== 'complete') await nextEvent('load', window.length > 0 ? FRAMES_LOAD_MS : LOAD_MS);
  return {};
}

/** Resolves at the window's next event of this type, or after `limit` ms. @param {string} type @param {number} limit */
function nextEvent(type, limit) {
  return new Promise(done => {
    const signal = AbortSignal.timeout(limit);
    signal.addEventListener('abort', done);
    addEventListener(type, done, { once: true, signal });
  });
}
