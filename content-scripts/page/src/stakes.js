// Finds what an action would affect: the prices near its control, the heading above it, and the text that was replaced.

import { cut } from '../../shared/strings.js';
import { rawValue } from './controls.js';
import { formField, isSearchField } from './describe.js';
import { doc, safe } from './dom.js';
import { heightOf } from './geometry.js';
import { NAME_LIMIT } from './names.js';
import { isDialog } from './roles.js';
import { sensitivityOf } from './sensitive.js';
import { tidy } from './strings.js';
import { textOf } from './text.js';
import { viewOf } from './view.js';

export const PRICE = /[$€£¥￥₹₽₩₺₪฿]\s?\d|\d\s?([$€£₽₺円元]|zł|kč|руб|kr\b)|\b(USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|BRL|INR)\s?\d|\d\s?(USD|EUR|GBP|CHF|CAD|AUD|JPY|CNY|BRL|INR)\b/i;
const PRICE_LINE_LIMIT = 160;
const PRICE_COUNT_LIMIT = 5;
const NEAR_HEIGHT = 300;

/** The text that each field held before Shannon first typed into it. @type {Map<Element, string>} */
export const earlierTexts = new Map();

/** The last lines with an amount of money in the closest element around `view` that has any. @param {View} view */
export function pricesAround(view) {
  for (let at = view.parent; at && at.tag !== 'html'; at = at.parent) {
    const text = PRICE.test(safe(at.el).textContent ?? '') && at.el instanceof HTMLElement ? safe(at.el).innerText : '';
    const lines = text.split('\n').map(tidy).filter(Boolean);
    // An amount on a line of its own belongs to the label above it.
    const prices = lines.flatMap((line, index) => (PRICE.test(line) ? [/\p{L}{4}/u.test(line) ? line : `${lines[index - 1] ?? ''} ${line}`.trim()] : []));
    if (prices.length > 0) {
      const shown = prices.slice(-PRICE_COUNT_LIMIT).map(line => excerpt(line, line.search(PRICE), PRICE_LINE_LIMIT));
      return { prices: shown, priceIsNear: isDialog(at) || heightOf(at.box) < NEAR_HEIGHT };
    }
    if (isDialog(at) || ['row', 'listitem', 'article'].includes(at.role)) break;
  }
  return {};
}

/** At most `limit` characters of `text` around the index `at`, with any cut marked. @param {string} text @param {number} at @param {number} limit */
export function excerpt(text, at, limit) {
  const start = Math.max(0, Math.min(at - limit / 2, text.length - limit));
  return `${start > 0 ? '…' : ''}${cut(text.slice(start), limit)}${start + limit < text.length ? '…' : ''}`;
}

/** @param {Element} el @param {string} [selector] */
export function headingAbove(el, selector = 'h1,h2') {
  const isAbove = (/** @type {Element} */ heading) => (safe(heading).compareDocumentPosition(el) & Node.DOCUMENT_POSITION_FOLLOWING) !== 0;
  const heading = [...doc.querySelectorAll(selector)].findLast(candidate => isAbove(candidate) && safe(candidate).checkVisibility());
  return heading ? textOf(viewOf(heading), NAME_LIMIT) : '';
}

/** @param {Element} field */
export function noteEarlierText(field) {
  const view = viewOf(field);
  if (!earlierTexts.has(field)) earlierTexts.set(field, sensitivityOf(view) ? '' : rawValue(view));
}

/** The fields on show that Shannon has typed into. */
export function editedFields() {
  for (const field of earlierTexts.keys()) if (!safe(field).isConnected) earlierTexts.delete(field);
  return [...earlierTexts.keys()].map(viewOf).filter(view => view.shown && !isSearchField(view)).flatMap(formField);
}
