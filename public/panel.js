/**
 * @file Loads the panel's wasm, which mounts itself. The CSP allows no inline script.
 *
 * It also typesets code and maths for the panel. For that it runs a second time, in a worker that starts on first
 * need: a grammar can take seconds to compile, and only a worker can be stopped.
 */
import init from './wasm/panel.js';

/** @typedef {{source: string, language?: string, isDisplay?: boolean}} Job A formula is a job without a language. */

const MATHML = 'http://www.w3.org/1998/Math/MathML';
const JOB_LIMIT_MS = 20_000;
const MAX_REMEMBERED = 500;

/** @type {Worker | undefined} */
let worker;
let isBusy = false;
/** The last is taken first, since the end of a conversation is what is in view. @type {[Element, Job][]} */
const waiting = [];
/** The steps of recent jobs, so that a block that is drawn again does not flash. @type {Map<string, string[]>} */
const remembered = new Map();

if ('document' in globalThis) {
  Object.assign(globalThis, {
    /** @param {Element} element @param {string} source @param {string} language */
    typesetCode: (element, source, language) => typeset(element, { source, language }),
    /** @param {Element} element @param {string} source @param {boolean} isDisplay */
    typesetFormula: (element, source, isDisplay) => typeset(element, { source, isDisplay }),
  });
  init();
} else {
  serveJobs();
}

/** The worker's side. It answers `null` when the module is missing or has crashed. */
function serveJobs() {
  const loading = import('./wasm/typeset.js').then(module => module.default().then(() => module));
  onmessage = (/** @type {MessageEvent<Job>} */ { data: { source, language, isDisplay } }) =>
    loading
      .then(module => (language ? module.highlight(source, language) : module.formula(source, !!isDisplay)))
      .then(steps => postMessage(steps), () => postMessage(null));
}

/** @param {Element} element @param {Job} job */
function typeset(element, job) {
  const steps = remembered.get(JSON.stringify(job));
  if (steps) return draw(element, steps);
  waiting.push([element, job]);
  if (!isBusy) workThrough();
}

async function workThrough() {
  isBusy = true;
  for (let next; (next = waiting.pop()); ) {
    const [element, job] = next;
    if (!element.isConnected) continue;
    const key = JSON.stringify(job);
    const steps = remembered.get(key) ?? (await perform(job));
    remembered.set(key, steps);
    if (remembered.size > MAX_REMEMBERED) remembered.delete(remembered.keys().next().value ?? key);
    draw(element, steps);
  }
  isBusy = false;
}

/** A worker that fails or takes too long is ended, and its job has no steps. @param {Job} job */
async function perform(job) {
  const current = (worker ??= new Worker(import.meta.url, { type: 'module' }));
  /** @type {PromiseWithResolvers<string[] | null>} */
  const { promise, resolve } = Promise.withResolvers();
  const timer = setTimeout(() => resolve(null), JOB_LIMIT_MS);
  current.onmessage = ({ data }) => resolve(data);
  current.onerror = () => resolve(null);
  current.postMessage(job);
  const steps = await promise;
  clearTimeout(timer);
  if (steps) return steps;
  current.terminate();
  worker = undefined;
  return [];
}

/** Follows the steps of `crates/typeset/src/drawing.rs`. @param {Element} element @param {string[]} steps */
function draw(element, steps) {
  if (!steps.length) return;
  element.replaceChildren();
  let open = /** @type {HTMLElement | MathMLElement} */ (element);
  for (const step of steps) {
    const [action, rest] = [step[0], step.slice(1)];
    if (action === '<') {
      open = open.appendChild(rest === 'span' ? document.createElement(rest) : document.createElementNS(MATHML, rest));
    } else if (action === '>') {
      open = /** @type {HTMLElement} */ (open.parentElement);
    } else if (action === "'") {
      open.append(rest);
    } else {
      const [name, value] = rest.split('=');
      if (action === '@') open.setAttribute(name, value);
      else open.style.setProperty(name, value);
    }
  }
}
