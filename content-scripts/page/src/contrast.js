// Tells whether an element's text stands out from what is painted behind it.

import { matches, safe } from './dom.js';
import { boxOf, overlaps } from './geometry.js';
import { ancestorView } from './view.js';

/** Stands for a background whose colour cannot be told, such as a picture. */
const UNKNOWN_BACKDROP = '';
const MEDIA_SELECTOR = 'img,picture,video,canvas,svg,iframe';

/** @type {Map<string, number[]>} */
const parsedColors = new Map();

/** @param {View} view */
export function isLegible(view) {
  return (view.legible ??= view.el instanceof SVGElement || hasContrast(view));
}

/** @param {View} view */
function hasContrast(view) {
  const { style } = view;
  const ink = style.webkitTextFillColor;
  if (channelsOf(ink)[3] < 0.05) {
    // Gradient lettering is transparent text that a background shows through.
    return ancestorView(view, above => above.style.backgroundClip.includes('text'), 3) !== null;
  }
  if (!looksSame(ink, backdropOf(view))) return true;
  return hasBackgroundImage(view) || style.textShadow !== 'none' || hasArtworkBehind(view);
}

/** Whether the nearest background behind an element is a picture. @param {View} view */
function hasBackgroundImage(view) {
  const painter = ancestorView(view, above => ownBackdrop(above.style) !== undefined);
  return painter !== null && painter.style.backgroundImage !== 'none';
}

/** The colour that an element's ancestors paint behind it, leaving pictures aside. @param {View} view */
function backdropOf(view) {
  const pending = [];
  let backdrop;
  for (let /** @type {View | null} */ at = view; at && backdrop === undefined; at = at.parent) {
    backdrop = at.backdrop ?? ownColor(at.style);
    if (backdrop === undefined && !at.parent) {
      backdrop = at.style.colorScheme.includes('dark') ? UNKNOWN_BACKDROP : 'rgb(255, 255, 255)';
    }
    pending.push(at);
  }
  for (const at of pending) at.backdrop = backdrop;
  return backdrop ?? UNKNOWN_BACKDROP;
}

/** What one element paints, or undefined if its parent shows through. @param {CSSStyleDeclaration} style */
function ownBackdrop(style) {
  return style.backgroundImage === 'none' ? ownColor(style) : UNKNOWN_BACKDROP;
}

/** Like `ownBackdrop`, leaving pictures aside. @param {CSSStyleDeclaration} style */
function ownColor(style) {
  const color = style.backgroundColor;
  const alpha = channelsOf(color)[3];
  if (alpha < 0.1) return undefined;
  return alpha > 0.9 ? color : UNKNOWN_BACKDROP;
}

/** Whether something other than an ancestor, such as a hero image, lies behind an element. @param {View} view */
function hasArtworkBehind(view) {
  const ink = view.style.webkitTextFillColor;
  /** @param {CSSStyleDeclaration} style */
  const paints = style => !looksSame(ink, ownBackdrop(style) ?? ink);
  /** @param {Element} el */
  const isArtwork = el =>
    overlaps(boxOf(el), view.box) &&
    (matches(el, MEDIA_SELECTOR) || paints(getComputedStyle(el)) || [...safe(el).children].slice(0, 8).some(inner =>
      matches(inner, MEDIA_SELECTOR) || paints(getComputedStyle(inner)) || safe(inner).querySelector(MEDIA_SELECTOR)));

  for (let at = view, level = 0; at.parent && level < 12; at = at.parent, level++) {
    const { el } = at;
    if (['::before', '::after'].map(part => getComputedStyle(el, part)).some(style => style.content !== 'none' && paints(style))) return true;
    if (ownBackdrop(at.style) !== undefined) return false;
    let sibling = safe(at.parent.el).firstElementChild;
    for (let count = 0; sibling && count < 12; sibling = safe(sibling).nextElementSibling, count++) {
      if (sibling !== el && isArtwork(sibling)) return true;
    }
  }
  return false;
}

/** @param {string} a @param {string} b */
function looksSame(a, b) {
  if (a === b) return true;
  const [one, other] = [channelsOf(a), channelsOf(b)];
  return Math.abs(one[0] - other[0]) + Math.abs(one[1] - other[1]) + Math.abs(one[2] - other[2]) < 24;
}

/** Red, green, blue and alpha of a computed colour. Outside sRGB only alpha is known. @param {string} color */
function channelsOf(color) {
  let channels = parsedColors.get(color);
  if (!channels) {
    const [red, green, blue, alpha] = color.startsWith('rgb') ? (color.match(/[\d.]+/g) ?? []).map(Number) : [NaN, NaN, NaN];
    channels = [red, green, blue, alpha ?? Number(/\/ ([\d.]+)\)/.exec(color)?.[1] ?? 1)];
    if (parsedColors.size > 1000) parsedColors.clear();
    parsedColors.set(color, channels);
  }
  return channels;
}
