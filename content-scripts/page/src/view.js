// Works out how each element is laid out and whether a person could see it. Views are measured on demand and
// kept until the operation ends or waits.

import { attr, doc, hasAttr, matches, parentOf, safe, tagOf } from './dom.js';
import { NOWHERE, boxOf, heightOf, intersect, overlaps, viewportBox, widthOf } from './geometry.js';
import { markCanvas } from './marks.js';
import { labelIndexes, roleOf } from './roles.js';
import { scrollRoom } from './scroll.js';
import { textBoxes } from './text.js';

export const UNRENDERED_TAGS = new Set('head script style template noscript link meta title desc defs symbol datalist'.split(' '));
/** Elements whose children are not page text. */
export const LEAF_TAGS = new Set('input textarea select iframe frame img canvas video audio object embed progress meter'.split(' '));
/** A box with hidden overflow that is smaller than this crops its content; a larger one may be scrolled by script. */
const MIN_SCROLLER_PX = 100;

/** @type {Map<Element, View>} */
let views = new Map();
/** @type {{page: Clip, screen: Clip} | null} */
let rootClips = null;
/** A computed style is live, so it serves every operation. @type {WeakMap<Element, CSSStyleDeclaration>} */
const computedStyles = new WeakMap();

export class View {
  /** @param {Element} el @param {View | null} parent */
  constructor(el, parent) {
    this.el = el;
    this.parent = parent;
    this.tag = tagOf(el);
    this.classes = attr(el, 'class');
    this.style = styleOf(el);
    this.display = UNRENDERED_TAGS.has(this.tag) || el === markCanvas ? 'none' : this.style.display || 'none';
    this.role = roleOf(el, this.tag);
    this.position = 'static';
    /** Its box, or null until that is first asked for. @type {Box | null} */
    this.knownBox = NOWHERE;
    /** What clips this element. @type {Clip} */
    this.clip = parent?.flowClip ?? clipsOfRoot().page;
    /** What clips its children. */
    this.flowClip = this.clip;
    /** @type {number} */
    this.opacity = parent?.opacity ?? 1;
    /** Nothing in this subtree can be seen. @type {boolean} */
    this.gone = this.display === 'none' || (parent !== null && (parent.gone || parent.withholds(el)));
    /** The `visibility` property, which a descendant may turn back on. */
    this.visible = false;
    /** The user can scroll it up or down. */
    this.scrolls = false;
    /** Its content is not rendered, a `<summary>` apart. */
    this.folded = false;
    /** @type {string | undefined} */
    this.backdrop = undefined;
    /** @type {boolean | undefined} */
    this.legible = undefined;
    /** @type {boolean | undefined} */
    this.transformed = undefined;
    if (!this.gone) this.measure();
  }

  /** A box costs as much as all the styles together, and that of a mere wrapper is seldom needed: ask for it last. */
  get box() {
    return (this.knownBox ??= boxOf(this.el));
  }

  /** Its own box is on screen or can be scrolled there. */
  get shown() {
    return this.visible && !this.gone && overlaps(this.box, this.clip.reach);
  }

  /** @param {Node} child */
  withholds(child) {
    return this.folded && !(this.tag === 'details' && child instanceof Element && matches(child, 'summary:first-of-type'));
  }

  measure() {
    const { el, style } = this;
    this.visible = style.visibility === 'visible';
    if (hasAttr(el, 'inert')) this.gone = true;
    if (this.display === 'contents') return;

    this.knownBox = null;
    this.position = style.position;
    this.opacity *= Number(style.opacity);
    if (this.opacity < 0.05 || isClippedAway(this)) this.gone = true;
    if (this.position === 'absolute' || this.position === 'fixed') {
      // A fixed element has an offset parent only when a transformed ancestor captures it.
      const pinned = this.position === 'fixed' && !safe(/** @type {HTMLElement} */ (el)).offsetParent;
      if (!pinned) this.position = 'absolute';
      this.flowClip = this.clip = pinned ? clipsOfRoot().screen : absoluteClipOf(this);
      if (!pinned && hasAttr(el, 'popover')) this.flowClip = this.clip = clipsOfRoot().page;
    }
    if (this.display !== 'inline') {
      this.folded = style.contentVisibility === 'hidden' || (this.tag === 'details' && !hasAttr(el, 'open'));
      if (style.overflow !== 'visible' && !scrollsViewport(this)) this.clipContent();
    }
  }

  clipContent() {
    const { box, style, clip } = this;
    const { overflowX, overflowY } = style;
    const edges = {
      left: overflowX === 'visible' ? -Infinity : box.left,
      right: overflowX === 'visible' ? Infinity : box.right,
      top: overflowY === 'visible' ? -Infinity : box.top,
      bottom: overflowY === 'visible' ? Infinity : box.bottom,
    };
    let reach = intersect(edges, clip.reach);
    if (overlaps(edges, clip.reach)) {
      const el = safe(this.el);
      const spareX = canScroll(overflowX, widthOf(box)) ? el.scrollWidth - el.clientWidth : 0;
      const spareY = canScroll(overflowY, heightOf(box)) ? el.scrollHeight - el.clientHeight : 0;
      if (spareX > 0) {
        const before = el.scrollLeft + (style.direction === 'rtl' ? spareX : 0);
        reach = { ...reach, left: box.left - before, right: box.right + spareX - before };
      }
      if (spareY > 0) {
        const before = scrollRoom(this.el).above;
        reach = { ...reach, top: box.top - before, bottom: box.bottom + spareY - before };
      }
      this.scrolls = spareY > 4 && overflowY !== 'hidden' && this.shown;
    }
    this.flowClip = { port: intersect(edges, clip.port), reach, pinned: clip.pinned };
  }
}

/** @param {Element} el */
function styleOf(el) {
  let style = computedStyles.get(el);
  if (!style) computedStyles.set(el, (style = getComputedStyle(el)));
  return style;
}

/** Forgets all measurements, because the page may have changed. */
export function forgetViews() {
  if (views.size > 0) views = new Map();
  rootClips = null;
  textBoxes.clear();
  labelIndexes.clear();
}

/** @param {Element} el @returns {View} */
export function viewOf(el) {
  const unmeasured = [];
  let view = null;
  for (let /** @type {Element | null} */ at = el; at && !view; at = view ? null : parentOf(at)) {
    view = views.get(at) ?? null;
    if (!view) unmeasured.push(at);
  }
  for (const at of unmeasured.reverse()) view = childView(at, view);
  return /** @type {View} */ (view);
}

/** @param {Element} el @param {View | null} parent */
export function childView(el, parent) {
  let view = views.get(el);
  if (!view) views.set(el, (view = new View(el, parent)));
  return view;
}

/**
 * The nearest view that passes `test`, among `view` and at most `levels` ancestors.
 * @param {View | null} view
 * @param {(view: View) => boolean} test
 */
export function ancestorView(view, test, levels = Infinity) {
  for (; view && levels >= 0; view = view.parent, levels--) if (test(view)) return view;
  return null;
}

/** The clips of ordinary content and of fixed content. */
export function clipsOfRoot() {
  if (!rootClips) {
    const port = viewportBox();
    const scroller = doc.scrollingElement;
    const leftwards = scroller && getComputedStyle(doc.body ?? scroller).direction === 'rtl';
    const spare = scroller ? Math.max(0, scroller.scrollWidth - innerWidth) : 0;
    const left = -scrollX - (leftwards ? spare : 0);
    const reach = { left, top: -scrollY, right: left + innerWidth + spare, bottom: Infinity };
    rootClips = { page: { port, reach, pinned: false }, screen: { port, reach: port, pinned: true } };
  }
  return rootClips;
}

/** What clips an absolutely positioned element: only its containing block and what clips that. @param {View} view */
function absoluteClipOf({ parent }) {
  const { page } = clipsOfRoot();
  /** @param {View} above */
  const settles = above => above.flowClip === page || above.position !== 'static' ||
    (above.transformed ??= above.display !== 'contents' && above.style.transform !== 'none');
  return ancestorView(parent, settles)?.flowClip ?? page;
}

/** Whether an element's overflow belongs to the viewport instead. @param {View} view */
export function scrollsViewport({ parent, tag }) {
  return !parent || (tag === 'body' && parent.style.overflow === 'visible');
}

/** @param {string} overflow @param {number} size */
function canScroll(overflow, size) {
  return overflow === 'auto' || overflow === 'scroll' || (overflow === 'hidden' && size >= MIN_SCROLLER_PX);
}

/** Whether `clip` or `clip-path` leaves nothing of an element. @param {View} view */
export function isClippedAway(view) {
  const { style, position } = view;
  if (position === 'absolute' || position === 'fixed') {
    const [top, right, bottom, left] = style.clip.match(/-?[\d.]+|auto/g)?.map(Number) ?? [];
    if (right - left <= 1 || bottom - top <= 1) return true;
  }
  const path = style.clipPath;
  if (path === 'none') return false;
  if (/^(circle|ellipse)\(0(px|%)?[ )]/.test(path)) return true;
  if (path.startsWith('polygon(')) return new Set(path.slice(8, -1).replace(/\b0(px|%)/g, '0').split(', ')).size < 3;
  const [top, right = top, bottom = top, left = right] = /^inset\(([^r)]*)/.exec(path)?.[1].trim().split(' ') ?? [];
  /** @type {(length: string | undefined, whole: number) => number} */
  const px = (length = '', whole) => parseFloat(length) * (length.endsWith('%') ? whole / 100 : 1);
  const [width, height] = [widthOf(view.box), heightOf(view.box)];
  return px(top, height) + px(bottom, height) >= height - 1 || px(left, width) + px(right, width) >= width - 1;
}
