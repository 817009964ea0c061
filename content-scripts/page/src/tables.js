// Copies the cells of a document's tables and grids. `cards.js` does the same for lists that only repeat their markup.

import { cut } from '../../shared/strings.js';
import { cardLists } from './cards.js';
import { cellValues } from './cells.js';
import { attr, doc, hasAttr, safe } from './dom.js';
import { registerText } from './nodes.js';
import { CELL_ROLES, ROW_TEXT_LIMIT, isDataTable, isHeaderRow } from './rows.js';
import { PRICE, headingAbove } from './stakes.js';
import { tidy } from './strings.js';
import { findViews, textOf, traverse } from './text.js';
import { viewOf } from './view.js';

const TABLE_SEARCH_LIMIT = 400_000;
const MAX_TABLES = 6;
export const TOTAL_WORDS = /^((grand |sub-?)?totals?|totale|totaal|sum(me)?|gesamt\S*|итого|всего|合計|合计|总计)(\s*[:：(].*)?$/i;

/** @param {Args<'tables'>} args @returns {Result<'tables'>} */
export function tablesOp({ limit }) {
  if (!doc.body) return [];
  /** @type {View[]} */
  const roots = [];
  /** @type {View[]} */
  const others = [];
  traverse(viewOf(doc.body), {
    enter(view) {
      if (view.gone || ['navigation', 'contentinfo'].includes(view.role)) return false;
      (isDataTable(view) && !isUneven(view) ? roots : others).push(view);
      return roots.at(-1) !== view;
    },
    done: () => others.length > TABLE_SEARCH_LIMIT,
  });
  /** @type {RawTable[]} */
  const tables = [];
  /** Some grids keep their header in a table of its own. @type {string[]} */
  let header = [];
  for (const root of roots) {
    const table = readTable(root, header, limit);
    header = table.rows.length === 0 ? table.header : [];
    if (table.rows.length > 0) tables.push(table);
  }
  // A statement may have a table for each month.
  const series = [...Map.groupBy(tables, table => table.header.join('\n')).values()].filter(same => same.length > 1 && same[0].header.some(Boolean));
  const joined = series.map(same => ({ ...same[0], title: `All ${same.length} tables together`, rows: same.flatMap(table => table.rows), total: same.reduce((sum, table) => sum + table.total, 0) }));
  const largestFirst = [...joined, ...tables].sort((a, b) => b.total - a.total);
  return [...largestFirst.slice(0, MAX_TABLES), ...cardLists(others, limit)].map(table => withFields(table, limit));
}

/** Whether a table without a header has rows of different shapes, as one does that gives each item several. @param {View} view */
function isUneven({ el }) {
  return el instanceof HTMLTableElement && !el.querySelector('th,thead') && el.rows[0]?.cells.length !== el.rows[1]?.cells.length;
}

/** @param {View} root @param {string[]} earlierHeader @param {number} limit @returns {RawTable} */
function readTable(root, earlierHeader, limit) {
  /** @type {string[][]} */
  const headers = [];
  /** @type {RawRow[]} */
  const rows = [];
  /** The cell that reaches down into each column, and for how many more rows. @type {({values: Map<string, CellValue>, left: number})[]} */
  const spans = [];
  let [group, unread] = ['', 0];
  const all = rowsOf(root);
  for (const [index, pieces] of all.entries()) {
    if (rows.length > limit) {
      unread++;
      continue;
    }
    const cells = pieces.flatMap(piece => partsIn(piece, inner => CELL_ROLES.has(inner.role)));
    const slots = placeCells(cells, spans);
    const texts = Array.from(slots, values => values?.get('')?.text ?? '');
    const [{ el }] = pieces;
    const isHeader = cells.length > 0 && (isHeaderRow(pieces[0]) || (index === 0 && isStyledAsHeader(cells)));
    const isWide = cells.length === 1 && Math.max(slots.length, headers.at(-1)?.length ?? 0) > 1;
    const isTotal = safe(el).closest('tfoot') !== null || (texts.some(text => TOTAL_WORDS.test(text)) && (cells.length < slots.length || texts.includes('')));
    if (isWide && (rows.length > 0 || headers.length > 0) && !/^.{80}/.test(texts[0])) group = texts[0];
    else if (isHeader && rows.length === 0 && !isWide) headers.push(texts);
    else if (!isHeader && !isTotal && texts.some(Boolean)) rows.push({ view: pieces[0], values: rowValues(slots, group) });
  }
  const width = Math.max(0, ...headers.map(names => names.length));
  const own = Array.from({ length: width }, (_, column) => [...new Set(headers.map(names => names[column]).filter(Boolean))].join(' '));
  const claimed = Number(attr(root.el, 'aria-rowcount')) - Math.max(headers.length, all.length - rows.length - unread);
  const caption = safe(root.el).querySelector(':scope > caption');
  const title = caption ? textOf(viewOf(caption), ROW_TEXT_LIMIT) : attr(root.el, 'aria-label') || headingAbove(root.el, 'h1,h2,h3,h4');
  return { title, header: own.length > 0 ? own : earlierHeader, rows, total: Math.max(rows.length + unread, claimed || 0) };
}

/** Each row's elements. A grid with pinned columns has several for one row, in any order. @param {View} root */
function rowsOf(root) {
  const rows = partsIn(root, view => view.role === 'row');
  if (!rows.every(row => hasAttr(row.el, 'aria-rowindex'))) return rows.map(row => [row]);
  const byIndex = Map.groupBy(rows, row => Number(attr(row.el, 'aria-rowindex')));
  return [...byIndex].sort(([a], [b]) => a - b).map(([, pieces]) => pieces);
}

/** The outermost views below `root` that pass `test`. @param {View} root @param {(view: View) => boolean} test */
export function partsIn(root, test) {
  /** @type {View[]} */
  const found = [];
  traverse(root, { enter: view => !view.gone && !(view !== root && test(view) && found.push(view)) });
  return found;
}

/** The values of each column of one row. @param {View[]} cells @param {({values: Map<string, CellValue>, left: number})[]} spans */
function placeCells(cells, spans) {
  /** @type {(Map<string, CellValue> | undefined)[]} */
  const slots = [];
  spans.forEach((span, column) => span.left-- > 0 && (slots[column] = span.values));
  let column = 0;
  for (const cell of cells) {
    /** @param {string} name */
    const count = name => Math.min(1000, Number(attr(cell.el, name) || attr(cell.el, `aria-${name}`)) || 1);
    while (slots[column]) column++;
    if (hasAttr(cell.el, 'aria-colindex')) column = count('colindex') - 1;
    const values = cellValues(cell);
    for (let wide = count('colspan'); wide > 0; wide--, column++) {
      slots[column] = values;
      spans[column] = { values, left: count('rowspan') - 1 };
    }
  }
  return slots;
}

/** Old pages write a header as ordinary cells in bold. @param {View[]} cells */
export function isStyledAsHeader(cells) {
  const isBold = (/** @type {View} */ view) => Number(view.style.fontWeight) >= 600;
  return cells.length > 1 && cells.every(cell => findViews(cell, isBold, 1, 5).length > 0 && !/\d/.test(textOf(cell, ROW_TEXT_LIMIT)));
}

/** @param {(Map<string, CellValue> | undefined)[]} slots @param {string} group */
function rowValues(slots, group) {
  /** @type {Map<string, CellValue>} */
  const row = new Map();
  slots.forEach((values, column) => values?.forEach((value, key) => row.set(`${column}${key}`, { ...value, column, kind: key ? value.kind : 'column' })));
  return group ? row.set('group', { text: group, name: 'group heading', kind: 'part' }) : row;
}

/**
 * Equal siblings are told apart by their place, which shifts in a row that lacks one. Such a row's values move to the
 * place where other rows have the same words around their numbers.
 * @param {RawRow[]} rows
 */
function realign(rows) {
  const shapeAt = (/** @type {string} */ key, /** @type {CellValue} */ { text }) => `${key} ${text.slice(0, 40).replace(/\d[\d.,]*/g, '0')}`;
  const later = new Set(rows.flatMap(({ values }) => [...values.keys()].filter(key => /#\d+$/.test(key))));
  if (later.size === 0) return;
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { values } of rows) for (const [key, value] of values) counts.set(shapeAt(key, value), (counts.get(shapeAt(key, value)) ?? 0) + 1);
  for (const { values } of rows) {
    for (const [key, value] of [...values].reverse()) {
      const [base, nth = '0'] = key.split(/#(?=\d+$)/);
      const count = (/** @type {string} */ place) => counts.get(shapeAt(place, value)) ?? 0;
      let best = key;
      for (let at = Number(nth) + 1; later.has(`${base}#${at}`) && !values.has(`${base}#${at}`); at++) if (count(`${base}#${at}`) > count(best)) best = `${base}#${at}`;
      if (best !== key) values.set(best, value).delete(key);
    }
  }
}

/** Lays the rows' values out under fields, and drops the fields that repeat another. @param {RawTable} table @param {number} limit @returns {PageTable} */
function withFields({ title, header, rows: all, total }, limit) {
  const rows = all.slice(0, limit);
  /** @type {Map<string, CellValue>} */
  const samples = new Map(header.map((_, column) => [String(column), { text: '', name: '', kind: 'column', column }]));
  realign(rows);
  for (const { values } of rows) for (const [key, value] of values) if (!samples.has(key) && !value.isWrapper && samples.size < 200) samples.set(key, value);
  /** @type {{field: TableField, cells: string[]}[]} */
  const kept = [];
  for (const [key, { name, kind, column }] of samples) {
    const cells = rows.map(({ values }) => values.get(key)?.text ?? '');
    const heading = column === undefined ? '' : (header[column] ?? '');
    const field = { key: heading ? `${heading}:${key}` : key, name: kind === 'column' ? heading || name : `${heading} ${name}`.trim(), kind };
    if (kind !== 'column' && kept.some(other => cells.every((cell, at) => !cell || cell === other.cells[at]))) continue;
    // A sale price has other markup than a plain one, and no card has both.
    const isPrices = (/** @type {string[]} */ texts) => texts.every(text => !text || (text.length < 25 && PRICE.test(text)));
    const twin = kept.find(other => kind === 'part' && other.field.kind === kind && cells.every((cell, at) => !cell || !other.cells[at]) &&
      ((name !== '' && other.field.name === field.name) || (isPrices(cells) && isPrices(other.cells))));
    if (twin) twin.cells = twin.cells.map((cell, at) => cell || cells[at]);
    else kept.push({ field, cells });
  }
  return {
    title: cut(tidy(title), ROW_TEXT_LIMIT),
    fields: kept.map(({ field }) => field),
    rows: rows.map(({ view }, at) => ({ node: registerText(view), cells: kept.map(({ cells }) => cells[at].toWellFormed()) })),
    total,
    cutCells: rows.filter(({ values }) => [...values].some(([key, value]) => key !== '' && value.isCut)).length,
  };
}
