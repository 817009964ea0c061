// Recognizes signs that a page is still at work: spinners and animations.

import { attr, doc, matches, parentOf, safe } from './dom.js';
import { overlaps } from './geometry.js';
import { isListedControl } from './nodes.js';
import { faceOf } from './roles.js';
import { viewOf } from './view.js';

export const BUSY_SELECTOR = '[aria-busy=true],[role=progressbar]:not([aria-valuenow]),progress:not([value])';
const SPINNER_WORDS = /spin|load(ing|er)|throbber|skeleton|busy|progress/i;
const LOADING_TEXT = /^(loading|searching|saving|please wait|cargando|lädt|wird geladen|chargement|読み込み中)[^.…]{0,20}(\.{3}|…)$/i;
/** Transitions that change only paint, as most hover and focus effects do. */
const PAINT_PROPERTIES = /color|shadow|background|border|outline|fill|stroke|filter|decoration/;

/** Spinners that a snapshot has reported already, so that no later action is blamed for them. @type {WeakSet<Element>} */
export const standingSpinners = new WeakSet();

/** The spinners on screen, among `candidates` and the elements that are animated without end. @param {Element[]} candidates */
export function visibleSpinners(candidates) {
  const marked = candidates.filter(el => safe(el).isConnected && (matches(el, BUSY_SELECTOR) || saysLoading(el)));
  const turning = doc.getAnimations().slice(0, 200).flatMap(animation => {
    const el = animatedElement(animation);
    if (!el || animation.effect?.getTiming().iterations !== Infinity) return [];
    const parent = parentOf(el);
    const clues = [animation instanceof CSSAnimation ? animation.animationName : '', attr(el, 'class'), attr(el, 'id'), parent ? attr(parent, 'class') : ''];
    return SPINNER_WORDS.test(clues.join(' ')) ? [el] : [];
  });
  return [...marked, ...turning].filter(el => {
    const face = faceOf(viewOf(el));
    return face !== null && overlaps(face.box, face.clip.port);
  });
}

/** @param {Element} el */
function saysLoading(el) {
  return safe(el).childElementCount === 0 && LOADING_TEXT.test(safe(el).textContent?.trim() ?? '');
}

/** @param {Animation} animation */
function animatedElement({ effect, playState }) {
  return playState === 'running' && effect instanceof KeyframeEffect ? effect.target : null;
}

/** Whether an animation will soon end, and moves or reveals content meanwhile. @param {Animation} animation */
export function movesContent(animation) {
  const el = animatedElement(animation);
  if (!el || animation.timeline !== doc.timeline) return false;
  if (animation instanceof CSSTransition && PAINT_PROPERTIES.test(animation.transitionProperty)) return false;
  const effect = /** @type {KeyframeEffect} */ (animation.effect);
  // Ripples and other ornaments are empty or generated.
  const ornament = effect.pseudoElement !== null || (!safe(el).hasChildNodes() && !isListedControl(el));
  return !ornament && Number(effect.getComputedTiming().endTime) <= 1500;
}
