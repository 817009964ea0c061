// Keeps typed text in the field that it is meant for, whatever the user clicks meanwhile.

import { focusedElement, holds, safe } from './dom.js';
import { PRESS_EVENTS } from './guard.js';

const TYPING_GUARD_MS = 10_000;
/** A box of a split code holds no more than this before it passes the focus on. */
const CODE_BOX_CHARS = 4;

/** @type {AbortController | null} */
let typingGuard = null;
let isShielded = false;

/** Until the next `settle`, `aim` or Enter, presses do nothing and the focus stays in `field`. In a frame that is not typed into, `field` is null and keys do nothing. @param {Element | null} field */
export function guardTyping(field) {
  endTypingGuard();
  isShielded = field === null;
  const guard = (typingGuard = new AbortController());
  const options = { capture: true, signal: AbortSignal.any([guard.signal, AbortSignal.timeout(TYPING_GUARD_MS)]) };
  /** @param {Event} event */
  const swallow = event => {
    if (!event.isTrusted) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  for (const type of PRESS_EVENTS) addEventListener(type, swallow, options);
  if (!field) return ['keydown', 'beforeinput'].forEach(type => addEventListener(type, swallow, options));

  let current = field;
  addEventListener('keydown', event => event.key === 'Enter' && guard.abort(), options);
  addEventListener('focusin', () => {
    const next = focusedElement();
    if (!next || holds(current, next) || holds(next, current)) return;
    if (passesFocusOn(current, next)) current = next;
    else safe(/** @type {HTMLElement} */ (current)).focus({ preventScroll: true });
  }, options);
}

/** Whether the page itself would move on from `field` to `next`. @param {Element} field @param {Element} next */
function passesFocusOn(field, next) {
  if (!safe(field).isConnected || !safe(field).checkVisibility()) return true;
  if (!(field instanceof HTMLInputElement)) return false;
  const isFull = field.maxLength > 0 && field.value.length >= field.maxLength;
  const isCodeBox = field.value.length <= CODE_BOX_CHARS && field.offsetWidth < 4 * field.offsetHeight;
  return next instanceof HTMLInputElement && (isFull || isCodeBox);
}

export function endTypingGuard() {
  typingGuard?.abort();
  typingGuard = null;
}

/** @param {Args<'shield'>} args */
export function shieldOp({ on }) {
  if (on) guardTyping(null);
  // The frame that was typed into keeps its guard for the Enter that may follow.
  else if (isShielded) endTypingGuard();

  return {};
}
