// Scrolls the document or a pane, and tells how much room is left.

import { doc, safe } from './dom.js';
import { areaOf, intersect } from './geometry.js';
import { isOnTop } from './layers.js';
import { resolve } from './nodes.js';
import { findViews } from './text.js';
import { ancestorView, viewOf } from './view.js';
import { WAITS, startWatcher } from './watcher.js';

/** A scroll keeps some of the last screen in view. */
export const SCROLL_SHARE = 0.85;

/** @param {Args<'scroll'>} args @returns {Result<'scroll'>} */
export function scrollOp({ node, direction }) {
  const el = (typeof node === 'number' ? scrollerAround(resolve(node)) : null) ?? mainScroller();
  const watcher = startWatcher();
  if (!el) return { moved: false, more: false };
  const screen = Math.min(innerHeight, safe(el).clientHeight);
  const before = scrollRoom(el);
  const step = screen * SCROLL_SHARE;
  const distance = { up: -step, down: step, top: -before.above - 1, bottom: before.below + 1 }[direction];
  safe(el).scrollBy({ top: distance, behavior: 'instant' });

  const after = scrollRoom(el);
  const moved = after.above !== before.above;
  const left = distance > 0 ? after.below : after.above;
  if (moved) watcher.noteChange();
  // The scroll event, and whatever the page does about it, come with the next frames.
  if (moved) watcher.expected = { since: performance.now(), ms: distance > 0 && left < screen ? WAITS.lazyLoad : WAITS.animated };
  return { moved, more: left > 1 };
}

/** @param {Element} el @returns {ScrollRoom} */
export function scrollRoom(el) {
  const { scrollTop, scrollHeight, clientHeight } = safe(el);
  const spare = Math.max(0, scrollHeight - clientHeight);
  // A reversed column, as in a chat, starts at its end and counts backwards.
  const reversed = scrollTop < 0 || (scrollTop === 0 && el !== doc.scrollingElement && getComputedStyle(el).flexDirection === 'column-reverse');
  const above = Math.max(0, Math.round(reversed ? spare + scrollTop : scrollTop));
  return { above, below: Math.max(0, spare - above) };
}

/** @param {Element} el */
export function scrollSummary(el) {
  const { above, below } = scrollRoom(el);
  const sides = [above > 1 && 'above', below > 1 && 'below'].filter(Boolean);
  return sides.length > 0 ? `more ${sides.join(' and ')}` : '';
}

/** The pane that an element is or lies in. @param {Element} el */
export function scrollerAround(el) {
  return ancestorView(viewOf(el), view => view.scrolls)?.el ?? null;
}

/** The document if the user could scroll it, or else the largest pane on screen. */
export function mainScroller() {
  const root = doc.scrollingElement;
  if (!doc.documentElement) return null;
  const locked = [doc.documentElement, doc.body].some(el => el && /hidden|clip/.test(getComputedStyle(el).overflowY));
  if (root && !locked && root.scrollHeight - root.clientHeight > 4) return root;
  /** @param {View} view */
  const exposed = view => areaOf(intersect(view.box, view.clip.port));
  const panes = findViews(viewOf(doc.documentElement), view => view.scrolls && exposed(view) > 0, 50, 30_000);
  panes.sort((a, b) => exposed(b) - exposed(a));
  return (panes.find(pane => isOnTop(pane)) ?? panes[0])?.el ?? root;
}
