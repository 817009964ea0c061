// Decides which floating elements are in front of the page, and what they put out of reach.

import { doc, elementAt, hasAttr, holds, matches, rootOf, safe } from './dom.js';
import { areaOf, centerOf, heightOf, intersect, overlaps, viewportBox } from './geometry.js';
import { isDialog } from './roles.js';
import { isAlert } from './survey.js';
import { findViews, textOf } from './text.js';
import { clipsOfRoot } from './view.js';

const HIT_TEST_LIMIT = 40;
const CONSENT_WORDING = /cookie|consent|privacy|privacidad|datenschutz|confidentialit|クッキー|同意/i;

/** Whether an element is lifted above the flow of the page. @param {View} view */
export function floats(view) {
  if (view.position === 'fixed') return true;
  if (isDialog(view)) return view.shown;
  return view.position === 'absolute' && (Number(view.style.zIndex) > 0 || hasAttr(view.el, 'popover'));
}

/**
 * Sets `front` and `covered` on the layers, and finds the controls that lie under a banner for good.
 * @param {Layer[]} layers In document order, so an outer layer comes before its inner ones.
 * @param {Entry[]} entries
 * @param {ScrollRoom} room
 * @returns {{page: {covered: boolean}, has: (entry: Entry) => boolean}}
 */
export function markLayers(layers, entries, room) {
  const page = { covered: false };
  /** @type {Set<Entry>} */
  const blocked = new Set();
  const onScreen = layers.length > 0 ? entries.filter(entry => overlaps(entry.box, entry.clip.port)) : [];
  const modal = layers.findLast(({ view }) => isModal(view) && isOnTop(view));
  const veils = layers.filter(({ view }) => isVeil(view)).slice(-4);

  if (modal || veils.length > 0) {
    const samples = sampleLayers(onScreen);
    let tests = HIT_TEST_LIMIT;
    /** @type {(layer: Layer | undefined, otherwise: boolean) => boolean} */
    const isCovered = (layer, otherwise) => {
      const sample = samples.get(layer);
      if (modal && !isWithin(layer, modal)) {
        // Menus that a modal opens are often attached outside it.
        return !(layer && sample && tests-- > 0 && isOnTop(sample.view, sample.box)) || (otherwise && veils.length === 0 && !isPopup(layer));
      }
      return sample && tests-- > 0 ? veils.some(veil => !isWithin(layer, veil) && liesUnder(sample, veil.view)) : otherwise;
    };
    page.covered = isCovered(undefined, false);
    for (const layer of layers) layer.covered = layer !== modal && isCovered(layer, (layer.outer ?? page).covered);
    if (page.covered) for (const layer of layers) layer.front = !layer.covered;
  }

  for (const layer of layers.filter(isBanner).slice(-6)) {
    if (layer.covered || layer.front) continue;
    const { view } = layer;
    const others = (/** @type {Entry} */ entry) => !isWithin(entry.scope.layer, layer);
    if (onScreen.every(others) || !isOnTop(view)) continue;
    const stuck = view.position === 'fixed' ? entries.filter(entry => entry.kind === 'control' && isStuckUnder(entry, view.box, room) && others(entry)) : [];
    stuck.forEach((entry, index) => {
      const testable = index < HIT_TEST_LIMIT && overlaps(entry.box, entry.clip.port);
      if (testable ? liesUnder(entry, view) : !entry.clip.pinned) blocked.add(entry);
    });
    const large = areaOf(view.box) > innerWidth * innerHeight * 0.03;
    layer.front = isDialog(view) || stuck.some(entry => blocked.has(entry)) || asksConsent(view) ||
      (large && onScreen.some(entry => others(entry) && overlaps(entry.box, view.box)));
  }
  for (const layer of layers) layer.front ||= layer.outer?.front ?? false;
  return { page, has: entry => blocked.has(entry) };
}

/** One on-screen entry of each layer, a control if it has any. @param {Entry[]} onScreen */
function sampleLayers(onScreen) {
  /** @type {Map<Layer | undefined, Entry>} */
  const samples = new Map();
  for (const entry of onScreen) {
    const known = samples.get(entry.scope.layer);
    if (!known || (known.kind !== 'control' && entry.kind === 'control')) samples.set(entry.scope.layer, entry);
  }
  return samples;
}

/** @param {View} view */
function isModal(view) {
  return view.shown && isDialog(view) && matches(view.el, ':modal,[aria-modal=true]');
}

/** Whether an element spans the screen, as the backdrop of a dialog does. @param {View} view */
function isVeil(view) {
  if (!view.shown || areaOf(intersect(view.box, viewportBox())) < innerWidth * innerHeight * 0.9) return false;
  // An absolute one inside a section only tints that section.
  return view.style.pointerEvents !== 'none' && (view.position === 'fixed' || safe(/** @type {HTMLElement} */ (view.el)).offsetParent === doc.body);
}

/** @param {Layer} layer */
function isPopup({ view }) {
  return view.position === 'absolute' || findViews(view, inner => inner.role === 'listbox' || inner.role === 'menu' || isAlert(inner), 1, 30).length > 0;
}

/** Whether a layer may be a banner or floating dialog, rather than a header or side bar. @param {Layer} layer */
function isBanner({ view }) {
  const { box } = view;
  if (!view.shown || !overlaps(box, viewportBox()) || view.position === 'static') return false;
  if (isDialog(view)) return true;
  if (view.position !== 'fixed' || isVeil(view)) return false;
  const furniture = box.top < 8 || heightOf(box) > innerHeight * 0.75 || ['navigation', 'banner'].includes(view.role);
  return !furniture || (heightOf(box) < innerHeight / 2 && asksConsent(view));
}

/** @param {View} view */
function asksConsent(view) {
  return CONSENT_WORDING.test(textOf(view, 300, { skip: inner => inner.role === 'link' }));
}

/** @param {Layer | undefined} layer @param {Layer} outer */
function isWithin(layer, outer) {
  while (layer && layer !== outer) layer = layer.outer;
  return layer === outer;
}

/** Whether an element is what a click in the middle of `box` would reach. @param {View} view @param {Box} [box] */
export function isOnTop(view, box = view.box) {
  return holds(view.el, elementAt(centerOf(intersect(box, viewportBox()))));
}

/** Whether `cover` is painted above an entry. @param {Entry} entry @param {View} cover */
function liesUnder(entry, cover) {
  const { x, y } = centerOf(intersect(entry.box, entry.clip.port));
  for (const el of rootOf(cover.el).elementsFromPoint(x, y)) {
    if (holds(entry.view.el, el) && !holds(cover.el, el)) return false;
    if (holds(cover.el, el)) return true;
    if (holds(el, entry.view.el)) return false;
  }
  return false;
}

/** Whether no scroll position brings any of a control out from behind a banner. @param {Entry} entry @param {Box} banner @param {ScrollRoom} room */
function isStuckUnder({ box, clip }, banner, room) {
  if (box.left < banner.left - 1 || box.right > banner.right + 1) return false;
  // What lies in a scrolling pane can be uncovered in too many ways to check.
  if (heightOf(clip.reach) > heightOf(clip.port) + 4 && clip !== clipsOfRoot().page) return false;
  const [up, down] = clip.pinned ? [0, 0] : [room.below, room.above];
  const clearsAbove = banner.top > 1 && box.top - up < banner.top - 2;
  const clearsBelow = banner.bottom < innerHeight - 1 && box.bottom + down > banner.bottom + 2;
  return !clearsAbove && !clearsBelow;
}
