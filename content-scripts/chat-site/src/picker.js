// Lets the user point at a part of the page, to repair an adapter. The page never gets the click.

import { OperationError } from '../../shared/errors.js';
import { bodyAround } from './answer.js';
import { BUTTONS, EDITABLES, PROSE, SIDELINES, all, lineage, only, outermost, wordsOf } from './dom.js';
import { editorKindOf, editorsAt, isEditor } from './parts.js';
import { answerSelectors, uniqueSelectors } from './selectors.js';

const PRESS_EVENTS = ['pointerdown', 'mousedown', 'pointerup', 'mouseup', 'click', 'dblclick', 'auxclick'];
/** How long after the release its click may come. */
const CLICK_MS = 500;
const OVERLAY_STYLE = 'all: initial; position: fixed; inset: 0; pointer-events: none;';
const OUTLINE_STYLE = 'position: fixed; display: none; outline: 3px solid #6d4aff; border-radius: 4px; background: #6d4aff22;';
const BANNER_STYLE = `position: fixed; top: 12px; left: 50%; translate: -50%; max-width: 80vw; padding: 10px 16px;
  border-radius: 10px; background: #1e1b4b; color: #fff; font: 15px/1.4 system-ui, sans-serif; box-shadow: 0 2px 12px #0006;`;

/** Ends the pointing that is under way. @type {((result: Pointed) => void) | undefined} */
let endPointing;

/** @param {Args<'point'>} args @returns {Promise<Pointed>} */
export function pointOp({ part, instruction, prompt }) {
  cancelPointOp();
  if (!['editor', 'send', 'answer'].includes(part)) throw new OperationError('failed', 'unknown part');
  const overlay = showOverlay(instruction);
  const listening = new AbortController();
  const options = { capture: true, signal: listening.signal };
  return new Promise(done => {
    /** @param {Pointed} result */
    const end = result => {
      endPointing = undefined;
      listening.abort();
      overlay.remove();
      done(result);
    };
    endPointing = end;
    /** @param {Event} event */
    const onPress = event => {
      const { target } = event;
      if (!event.isTrusted || !(event instanceof MouseEvent) || !(target instanceof Element)) return;
      // Send may show only once there is text.
      if (part === 'send' && target.closest(EDITABLES)) return;
      swallow(event);
      // A disabled button gets no click, but it does get this.
      const el = event.type === 'pointerup' && event.button === 0 ? partAt(part, event) : undefined;
      if (!el) return;
      swallowComingClick();
      const selectors = part === 'answer' ? answerSelectors(el, prompt) : uniqueSelectors(el);
      const matches = selectors.length > 0 ? all(selectors[0]).length : 0;
      end({ outcome: 'picked', selectors, matches, editorKind: part === 'editor' ? editorKindOf(el) : undefined });
    };
    for (const type of PRESS_EVENTS) addEventListener(type, onPress, options);
    addEventListener('pointermove', event => overlay.outline(partAt(part, event)), options);
    addEventListener('scroll', () => overlay.outline(undefined), options);
    addEventListener('keydown', event => {
      if (!event.isTrusted || event.key !== 'Escape') return;
      swallow(event);
      end({ outcome: 'cancelled' });
    }, options);
  });
}

export function cancelPointOp() {
  endPointing?.({ outcome: 'cancelled' });
  return {};
}

/** @param {AbortSignal} signal */
export function endPointingWith(signal) {
  const end = endPointing;
  signal.addEventListener('abort', () => endPointing === end && cancelPointOp());
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

function swallowComingClick() {
  const options = { capture: true, once: true, signal: AbortSignal.timeout(CLICK_MS) };
  for (const type of ['mouseup', 'click']) addEventListener(type, event => event.isTrusted && swallow(event), options);
}

/** @param {PointedPart} part @param {MouseEvent} event */
function partAt(part, { target, clientX: x, clientY: y }) {
  // An icon is not an HTML element.
  let el = target instanceof Element ? target : null;
  while (el && !(el instanceof HTMLElement)) el = el.parentElement;
  const line = lineage(el);
  if (line.length === 0) return undefined;
  if (part === 'editor') return line.findLast(isEditor) ?? line.slice(0, 3).map(above => only(editorsAt(above))).find(Boolean);
  if (part === 'answer') return answerBodyAt(line);
  /** @param {Element} button A disabled one may let the pointer through. */
  const isUnderPointer = button => {
    const { left, right, top, bottom } = button.getBoundingClientRect();
    return x >= left && x <= right && y >= top && y <= bottom;
  };
  return (
    line.find(above => above.matches(BUTTONS)) ??
    all(BUTTONS, line[0]).find(isUnderPointer) ??
    line.findLast(above => getComputedStyle(above).cursor === 'pointer') ??
    (line[0].querySelector(EDITABLES) ? undefined : line[0])
  );
}

/** The element that holds all of an answer, whichever bit was pointed at. @param {HTMLElement[]} line */
function answerBodyAt(line) {
  if (line[0].closest(`${EDITABLES}, ${SIDELINES}`)) return undefined;
  const block = line.findLast(above => above.matches(PROSE));
  let body = block?.parentElement ?? line.find(above => !getComputedStyle(above).display.startsWith('inline'));
  /** @param {HTMLElement} el */
  const hasOwnProse = el => el.querySelector(':scope > :is(p, ul, ol, blockquote)') !== null;
  if (body && !hasOwnProse(body)) {
    // The pointer is on a wrapped code block or table, or on the turn around the body.
    const prose = outermost(all(PROSE, body));
    const above = lineage(body).slice(0, 5).find(hasOwnProse);
    if (above && !above.querySelector(EDITABLES)) body = above;
    else if (!block && prose.length > 0) body = bodyAround(prose, body);
  }
  return body && !body.querySelector(EDITABLES) && wordsOf(body) ? body : undefined;
}

/** @param {string} instruction */
function showOverlay(instruction) {
  const [host, outline, banner] = [OVERLAY_STYLE, OUTLINE_STYLE, BANNER_STYLE].map(style => {
    const el = document.createElement('div');
    el.style.cssText = style;
    return el;
  });
  banner.role = 'status';
  banner.textContent = instruction;
  host.attachShadow({ mode: 'closed' }).append(outline, banner);
  // A popover is in the top layer, above anything of the page's.
  host.popover = 'manual';
  document.documentElement.append(host);
  host.showPopover();
  return {
    remove: () => host.remove(),
    /** @param {Element | undefined} el */
    outline(el) {
      const box = el?.getBoundingClientRect();
      outline.style.display = box ? 'block' : 'none';
      if (box) for (const side of /** @type {const} */ (['left', 'top', 'width', 'height'])) outline.style[side] = `${box[side]}px`;
    },
  };
}
