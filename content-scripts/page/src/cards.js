// Finds the lists of a document that are no tables: cards, results and rows that repeat the same markup.

import { cellValues, kindOf, partFor } from './cells.js';
import { attr, doc, safe } from './dom.js';
import { ROW_TEXT_LIMIT } from './rows.js';
import { headingAbove } from './stakes.js';
import { TOTAL_WORDS, isStyledAsHeader, partsIn } from './tables.js';
import { textOf } from './text.js';
import { ancestorView, viewOf } from './view.js';

const MAX_CARD_LISTS = 3;
const CARD_SAMPLES = 12;
const MAX_CARD_CANDIDATES = 400;
/** More values than this do not make a list likelier. */
const TELLING_VALUES = 6;
const HEADER_CLASSES = /head|\bth\b/i;

/** @param {View[]} views All that lies outside tables, in document order. @param {number} limit @returns {RawTable[]} */
export function cardLists(views, limit) {
  const largest = cardCandidates(views).sort((a, b) => b.length - a.length).slice(0, MAX_CARD_CANDIDATES);
  const scored = largest.map(cards => ({ cards, ...assessCards(cards) })).filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
  /** @type {typeof scored} */
  const chosen = [];
  for (const list of scored) {
    const isWithin = (/** @type {View[][]} */ outer) => {
      const members = new Set(outer.flat());
      return list.cards.filter(([first]) => ancestorView(first, above => members.has(above))).length * 2 > list.cards.length;
    };
    if (chosen.length < MAX_CARD_LISTS && !chosen.some(({ cards }) => isWithin(cards))) chosen.push(list);
  }
  return chosen.map(({ cards, common }) => readCards(cards, common, limit));
}

/**
 * Each candidate is a list of cards, and each card one element or a run of siblings. Cards under several parents are one
 * list if the parents lie alike, as the rows of a layout grid do.
 * @param {View[]} views
 */
function cardCandidates(views) {
  /** @type {Map<View | null, number>} */
  const paths = new Map();
  /** @type {Map<string, number>} */
  const pathIds = new Map();
  for (const view of views) {
    const path = `${paths.get(view.parent)}/${kindOf(view)}`;
    if (!pathIds.has(path)) pathIds.set(path, pathIds.size);
    paths.set(view, pathIds.get(path) ?? 0);
  }
  /** @type {Map<string, {cards: View[][], repeats: boolean}>} */
  const lists = new Map();
  /** @param {string} key @param {View[][]} cards */
  const add = (key, cards) => {
    const list = lists.get(key) ?? { cards: [], repeats: false };
    for (const card of cards) list.cards.push(card);
    lists.set(key, { cards: list.cards, repeats: list.repeats || cards.length > 1 });
  };
  for (const [parent, children] of Map.groupBy(views.filter(view => view.display !== 'inline' || view.tag === 'a'), view => view.parent)) {
    for (const [tag, same] of Map.groupBy(children, child => child.tag)) add(`${paths.get(parent)}/${tag}`, same.map(child => [child]));
    const columns = parent?.display.endsWith('grid') ? parent.style.gridTemplateColumns.replace(/\[.*?\]/g, '').trim().split(/\s+/).length : 1;
    const lines = Map.groupBy(children, (_, at) => Math.floor(at / columns));
    if (columns > 1 && children.length % columns === 0) add(`${paths.get(parent)}*`, [...lines.values()]);
    // Every member of a run recurs, and only the first of them starts a card. A far commoner one has runs of its own.
    let most = 2;
    for (const [kind, places] of Map.groupBy(children.keys(), at => kindOf(children[at]))) {
      if (places.length <= most || places.some((at, index) => at === places[index - 1] + 1)) continue;
      most = places.length * 1.5;
      const longest = places.reduce((widest, at, index) => Math.max(widest, at - (places[index - 1] ?? at)), 0);
      add(`${paths.get(parent)}+${kind}`, places.map((at, index) => children.slice(at, places[index + 1] ?? at + longest)));
    }
  }
  return [...lists.values()].filter(({ repeats }) => repeats).map(({ cards }) => cards);
}

/** @param {View[]} card */
function cardValues(card) {
  if (card.length === 1) return cellValues(card[0]);
  return new Map(card.flatMap((view, index) => [...cellValues(view)].map(([key, value]) => /** @type {const} */ ([`+${index}${key}`, value]))));
}

/** The keys that most cards have, and how much varied data the list holds. @param {View[][]} cards */
function assessCards(cards) {
  const step = Math.ceil(cards.length / CARD_SAMPLES);
  const samples = cards.filter((_, at) => at % step === 0).map(cardValues);
  const entries = samples.flatMap(values => [...values].filter(([key, { kind, isWrapper }]) => kind === 'part' && !isWrapper && (key !== '' || values.size <= 2)));
  const common = [...Map.groupBy(entries, ([key]) => key)].filter(([, held]) => held.length * 2 > samples.length);
  const columns = common.map(([, held]) => held.map(([, { text }]) => text));
  const varied = new Set(columns.filter(texts => new Set(texts).size > 1).map(texts => texts.join('\n'))).size;
  const isMenu = ancestorView(cards[0][0], above => ['banner', 'complementary', 'menu', 'menubar', 'tablist', 'listbox'].includes(above.role)) !== null;
  const weight = (varied === 1 ? 0.05 : Math.sqrt(Math.min(varied, TELLING_VALUES))) * (isMenu ? 0.2 : 1);
  return { common: common.map(([key]) => key), score: cards.length * weight * (1 + varied / 100) };
}

/** @param {View[][]} cards @param {string[]} common @param {number} limit @returns {RawTable} */
function readCards(cards, common, limit) {
  /** @type {RawRow[]} */
  const rows = [];
  /** @type {View[][]} */
  const cells = [];
  let unread = 0;
  const kinds = Map.groupBy(cards, ([first]) => kindOf(first));
  for (const card of cards) {
    if (rows.length > limit) {
      unread++;
      continue;
    }
    const values = cardValues(card);
    const shared = common.filter(key => values.has(key)).length;
    // A sibling of the same tag may be a banner or a heading. One of the usual class is a card with little in it.
    const isUsual = (kinds.get(kindOf(card[0]))?.length ?? 0) * 2 > cards.length;
    const isTotal = TOTAL_WORDS.test([...values].find(([key, { isWrapper }]) => key !== '' && !isWrapper)?.[1].text ?? '');
    if (values.size > 0 && !isTotal && (shared * 2 >= common.length || (isUsual && shared > 0))) {
      rows.push({ view: card[0], values });
      cells.push(card.length > 1 ? card : partsIn(card[0], () => true));
    }
    if (common.length > 1) values.delete('');
  }
  const isMarked = (/** @type {number} */ at) => HEADER_CLASSES.test(rows[at].view.classes) || isStyledAsHeader(cells[at]);
  const before = safe(cards[0][0].el).previousElementSibling ?? safe(cards[0][0].parent?.el ?? doc.body).previousElementSibling;
  let names = before && HEADER_CLASSES.test(attr(before, 'class')) ? partsIn(viewOf(before), () => true) : [];
  if (rows.length > 2 && isMarked(0) && !isMarked(1)) {
    names = cells.shift() ?? [];
    rows.shift();
  }
  rows.forEach((row, at) => cells[at].length === names.length && nameByHeader(row, cells[at], names));
  return { title: headingAbove(cards[0][0].el, 'h1,h2'), header: [], rows, total: rows.length + unread };
}

/** Names each value after the header's cell that stands in the same place. @param {RawRow} row @param {View[]} cells @param {View[]} names */
function nameByHeader({ view, values }, cells, names) {
  const outer = partFor(view, undefined);
  cells.forEach((cell, at) => {
    const key = cells[0] === view ? `+${at}` : partFor(cell, outer).key;
    for (const [own, value] of values) if (own === key || own.startsWith(`${key}/`)) value.name = textOf(names[at], ROW_TEXT_LIMIT);
  });
}
