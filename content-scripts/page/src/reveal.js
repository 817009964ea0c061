// Finds a cited passage, scrolls to it and highlights it. The document's nodes stay as they are.

import { doc, parentOf, rootOf, safe } from './dom.js';
import { boxOf, heightOf, intersect, viewportBox } from './geometry.js';
import { traverseReadable } from './readable.js';
import { scrollerAround } from './scroll.js';
import { ancestorView, forgetViews, viewOf } from './view.js';

const HIGHLIGHT_NAME = 'shannon-passage';
const MAX_PASSAGE_LETTERS = 8000;
/** A shorter stretch of a passage could be a coincidence. */
const MIN_STRETCH_LETTERS = 30;
/** How many places are tried for one stretch. */
const MAX_STRETCH_PLACES = 200;

/** A constructed sheet, unlike a `<style>`, is not subject to the page's content security policy. @type {CSSStyleSheet | null} */
let highlightSheet = null;

/** @param {Args<'reveal'>} args @returns {Result<'reveal'>} */
export function revealOp({ passage }) {
  /** @type {{node: Text, start: number, end: number}[]} */
  const spans = [];
  let letters = '';
  traverseReadable({
    enter: () => true,
    text(node) {
      const own = lettersOf(node.data);
      if (own) spans.push({ node, start: letters.length, end: (letters += own).length });
    },
  });
  const ranges = findStretches(letters, lettersOf(passage).slice(0, MAX_PASSAGE_LETTERS)).flatMap(({ from, to }) =>
    spans.filter(({ start, end }) => start < to && end > from).map(({ node, start, end }) => {
      const range = new Range();
      range.setStart(node, from <= start ? 0 : offsetOfLetter(node.data, from - start));
      range.setEnd(node, to >= end ? node.length : offsetOfLetter(node.data, to - start));
      return range;
    }));
  if (ranges.length === 0) return { found: false };
  for (const { startContainer } of ranges) unfoldAround(startContainer);
  highlightRanges(ranges);
  scrollToRange(ranges[0]);
  return { found: true };
}

/** Only letters and digits are compared, as a capture adds its own spacing, dashes and bars. @param {string} text */
function lettersOf(text) {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '');
}

/** Where in `text` the letter begins that has `count` before it. @param {string} text @param {number} count */
function offsetOfLetter(text, count) {
  for (const { 0: letter, index } of text.matchAll(/[\p{L}\p{N}]/gu)) if ((count -= letter.length) < 0) return index;
  return text.length;
}

/** The whole of `wanted`, or else its longest stretch and those near that, in the page's order. @param {string} letters @param {string} wanted */
function findStretches(letters, wanted) {
  const whole = wanted ? letters.indexOf(wanted) : -1;
  if (whole >= 0) return [{ from: whole, to: whole + wanted.length }];
  const stretches = [];
  for (let at = 0; at + MIN_STRETCH_LETTERS <= wanted.length; ) {
    const stretch = stretchAround(letters, wanted, at);
    if (stretch) stretches.push(stretch);
    at = stretch?.next ?? at + MIN_STRETCH_LETTERS / 3;
  }
  const [longest] = stretches.toSorted((a, b) => b.to - b.from - (a.to - a.from));
  return stretches.filter(({ from }) => Math.abs(from - longest.from) <= 2 * wanted.length).sort((a, b) => a.from - b.from);
}

/** The longest match that takes in `wanted` from `at` on. @param {string} letters @param {string} wanted @param {number} at */
function stretchAround(letters, wanted, at) {
  const seed = wanted.slice(at, at + MIN_STRETCH_LETTERS);
  let best = null;
  for (let place = letters.indexOf(seed), tries = 0; place >= 0 && tries < MAX_STRETCH_PLACES; place = letters.indexOf(seed, place + 1), tries++) {
    let [before, after] = [0, seed.length];
    while (before < at && letters[place - before - 1] === wanted[at - before - 1]) before++;
    while (at + after < wanted.length && letters[place + after] === wanted[at + after]) after++;
    if (!best || before + after > best.to - best.from) best = { from: place - before, to: place + after, next: at + after };
  }
  return best;
}

/** @param {Node} node */
function unfoldAround(node) {
  for (let el = parentOf(node); el; el = parentOf(el)) if (el instanceof HTMLDetailsElement) el.open = true;
}

/** @param {Range[]} ranges */
function highlightRanges(ranges) {
  const sheet = (highlightSheet ??= new CSSStyleSheet());
  sheet.replaceSync(`::highlight(${HIGHLIGHT_NAME}) { background-color: #ffe566; color: #111 }`);
  for (const { startContainer } of ranges) {
    const parent = parentOf(startContainer);
    for (const root of [doc, parent ? rootOf(parent) : doc]) {
      if (!root.adoptedStyleSheets.includes(sheet)) root.adoptedStyleSheets.push(sheet);
    }
  }
  CSS.highlights.set(HIGHLIGHT_NAME, new Highlight(...ranges));
  addEventListener('pointerdown', clearHighlight, { once: true, capture: true });
}

function clearHighlight() {
  CSS.highlights.delete(HIGHLIGHT_NAME);
}

/** @param {Range} range */
function scrollToRange(range) {
  forgetViews();
  const parent = parentOf(range.startContainer);
  const holder = parent && ancestorView(viewOf(parent), view => view.display !== 'contents')?.el;
  if (!holder) return;
  safe(holder).scrollIntoView({ block: 'center', behavior: 'instant' });
  // The element may be many screens tall, as a text file's is.
  forgetViews();
  const pane = scrollerAround(holder);
  const port = pane ? intersect(boxOf(pane), viewportBox()) : viewportBox();
  const scroller = pane ?? doc.scrollingElement;
  if (scroller) safe(scroller).scrollBy({ top: boxOf(range).top - port.top - heightOf(port) / 3, behavior: 'instant' });
}
