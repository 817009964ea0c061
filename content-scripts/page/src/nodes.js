// Gives elements their ids, finds them again, and names the ways in which an operation fails.

import { OperationError } from '../../shared/errors.js';
import { safe } from './dom.js';
import { optionsIn } from './options.js';
import { ancestorView, forgetViews, viewOf } from './view.js';

/** @type {WeakMap<Element, NodeRecord>} */
export const recordsByElement = new WeakMap();
/** @type {Map<number, NodeRecord>} */
export const recordsById = new Map();
let lastNodeId = 0;
let sweepAt = 50_000;

/**
 * An element's id, noting where it was seen and, for an option, how to know its replacement.
 * @param {View} view
 * @param {string} [optionName]
 */
export function register(view, optionName) {
  let record = recordsByElement.get(view.el);
  if (!record) {
    if (recordsById.size >= sweepAt) sweepRecords();
    record = { id: ++lastNodeId, element: new WeakRef(view.el), box: view.box, option: null };
    recordsByElement.set(view.el, record);
    recordsById.set(record.id, record);
  }
  record.box = view.box;
  if (optionName && view.role === 'option' && view.parent) {
    const list = ancestorView(view, above => above.role === 'listbox') ?? view.parent;
    record.option = { name: optionName, list: new WeakRef(list.el) };
  }
  return record.id;
}

/** Elements that have an id only for their text. @type {WeakSet<Element>} */
export const textHolders = new WeakSet();

/** @param {View} view */
export function registerText(view) {
  if (!recordsByElement.has(view.el)) textHolders.add(view.el);
  return register(view);
}

/** @param {Element} el */
export function isListedControl(el) {
  return recordsByElement.has(el) && !textHolders.has(el);
}

/** The connected element with this id. @param {number | undefined} id @returns {Element} */
export function resolve(id) {
  const record = recordsById.get(id ?? 0);
  const el = record?.element.deref();
  if (el && safe(el).isConnected && safe(el).ownerDocument === document) return el;

  // Lists redraw their options while open, so an option alone may pass to its successor.
  const list = record?.option?.list.deref();
  if (list && safe(list).isConnected) {
    forgetViews();
    const heirs = optionsIn(viewOf(list)).filter(({ view, name }) => view.role === 'option' && name === record?.option?.name);
    if (heirs.length === 1) return heirs[0].view.el;
  }
  throw new OperationError('stale');
}

/** Drops the records of collected elements. Their ids are never given out again. */
function sweepRecords() {
  for (const [id, record] of recordsById) if (!record.element.deref() && !record.option?.list.deref()) recordsById.delete(id);
  sweepAt = recordsById.size * 2 + 50_000;
}
