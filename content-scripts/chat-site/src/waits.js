// Waits that need neither frames nor punctual timers: they end when the page changes or a request arrives.

import { nextTask } from '../../shared/tasks.js';
import { sampleSignals } from './signals.js';
import { currentTurn, wasSubmitted } from './turns.js';

const AWAKE_MS = 60_000;
const MAX_WAIT_MS = 60_000;
/** A style can change with no mutation, so a wait also looks this often. */
const LOOK_MS = 250;
/** A streaming page changes far more often than it is worth looking. */
const MIN_LOOK_GAP_MS = 50;

/** @type {Set<() => void>} */
const waiters = new Set();
let awakeUntil = 0;
let lookedAt = 0;

const pageObserver = new MutationObserver(() => {
  if (performance.now() > awakeUntil) return void releaseOp();
  // A short answer's busy signal can come and go between two requests.
  if (currentTurn && wasSubmitted(currentTurn)) sampleSignals(currentTurn);
  if (performance.now() - lookedAt >= MIN_LOOK_GAP_MS) wakeWaiters();
});

export function stayAwake() {
  awakeUntil = performance.now() + AWAKE_MS;
  pageObserver.observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  // `public/chat-frames.js` receives this in the page's own world.
  dispatchEvent(new Event('shannon-chat-wake'));
  wakeWaiters();
}

export function releaseOp() {
  pageObserver.disconnect();
  dispatchEvent(new Event('shannon-chat-rest'));
  return {};
}

function wakeWaiters() {
  for (const wake of [...waiters]) wake();
}

/**
 * Gives the first truthy result of `look`, or its last one after `wait` ms.
 * @template T @param {number} wait @param {() => T} look @returns {Promise<T>}
 */
export async function until(wait, look) {
  const end = performance.now() + Math.min(wait, MAX_WAIT_MS);
  for (;;) {
    const seen = look();
    lookedAt = performance.now();
    if (seen || !(lookedAt < end)) return seen;
    await nextStir(Math.min(end - lookedAt, LOOK_MS));
    // This leaves a timer's task, because Chrome slows a chain of timers to one a minute.
    await nextTask();
  }
}

/** @param {number} limit @returns {Promise<void>} */
function nextStir(limit) {
  return new Promise(done => {
    const timer = setTimeout(wake, Math.ceil(limit));
    function wake() {
      clearTimeout(timer);
      waiters.delete(wake);
      done();
    }
    waiters.add(wake);
  });
}
