// Walks the flat tree without recursion, and reads the text that a person can see in it.

import { cut } from '../../shared/strings.js';
import { isLegible } from './contrast.js';
import { CDATA_SECTION_NODE, ELEMENT_NODE, TEXT_NODE, attr, firstChildOf, nextSiblingOf, nodeTypeOf, shadowOf } from './dom.js';
import { boxOf, heightOf, overlaps } from './geometry.js';
import { isEditorRoot } from './roles.js';
import { tidy } from './strings.js';
import { LEAF_TAGS, childView } from './view.js';

/** Text that is drawn lower than this cannot be read. */
const MIN_TEXT_PX = 6;
/** How many elements one reading may visit, so that naming stays linear in the size of the page. */
const READ_BUDGET = 400;

/** @type {Map<Text, Box | null>} */
export const textBoxes = new Map();
/** @type {Range | null} */
let textRange = null;
/** Shadow roots met so far, for the watcher. @type {Set<WeakRef<ShadowRoot>>} */
export const knownRoots = new Set();
/** @type {WeakSet<ShadowRoot>} */
const notedRoots = new WeakSet();

/** Visits `root` and what is rendered below it in document order. @param {View} root @param {Visitor} visitor */
export function traverse(root, visitor) {
  /** @type {Cursor[]} */
  const stack = [];
  /** @param {View} view */
  const visit = view => {
    if (!visitor.enter(view)) return;
    stack.push(view.gone || LEAF_TAGS.has(view.tag) ? { view, next: null, assigned: null } : cursorInto(view));
  };
  visit(root);
  while (stack.length > 0 && !visitor.done?.()) {
    const cursor = stack[stack.length - 1];
    const node = cursor.next;
    if (!node) {
      stack.pop();
      visitor.leave?.(cursor.view);
      continue;
    }
    cursor.next = cursor.assigned ? (cursor.assigned.pop() ?? null) : nextSiblingOf(node);
    const type = nodeTypeOf(node);
    if (type === ELEMENT_NODE) visit(childView(/** @type {Element} */ (node), cursor.view));
    else if (type === TEXT_NODE || type === CDATA_SECTION_NODE) visitor.text?.(/** @type {Text} */ (node), cursor.view);
  }
  for (const { view } of stack.reverse()) visitor.leave?.(view);
}

/** @param {View} view @returns {Cursor} */
function cursorInto(view) {
  const { el, tag } = view;
  if (tag === 'slot' && el instanceof HTMLSlotElement) {
    const assigned = el.assignedNodes().reverse();
    if (assigned.length > 0) return { view, next: assigned.pop() ?? null, assigned };
  }
  const shadow = shadowOf(el, tag);
  if (shadow && !notedRoots.has(shadow)) {
    notedRoots.add(shadow);
    knownRoots.add(new WeakRef(shadow));
  }
  return { view, next: firstChildOf(shadow ?? el), assigned: null };
}

/** The rendered views at and below `root` that pass `test`. @param {View} root @param {(view: View) => boolean} test */
export function findViews(root, test, limit = Infinity, budget = 5000) {
  /** @type {View[]} */
  const found = [];
  traverse(root, {
    enter(view) {
      budget--;
      if (view.display !== 'none' && test(view)) found.push(view);
      return !view.gone;
    },
    done: () => budget <= 0 || found.length >= limit,
  });
  return found;
}

/** Where a text node is drawn, or null if it is hidden. @param {Text} node @param {View} parent */
export function visibleTextBox(node, parent) {
  let box = textBoxes.get(node);
  if (box === undefined) {
    box = null;
    if (parent.visible && !parent.gone && !parent.folded) {
      const drawn = fillsParent(node, parent) ? parent.box : rangeBox(node);
      if (heightOf(drawn) >= MIN_TEXT_PX && overlaps(drawn, parent.flowClip.reach) && isLegible(parent)) box = drawn;
    }
    textBoxes.set(node, box);
  }
  return box;
}

/**
 * Whether text has its parent's box, which is known already. Padding gives a box even to text of no size.
 * @param {Text} node
 * @param {View} parent
 */
function fillsParent(node, { display, el, style }) {
  return display === 'inline' && firstChildOf(el) === node && !nextSiblingOf(node) && parseFloat(style.fontSize) >= MIN_TEXT_PX;
}

/** @param {Text} node */
function rangeBox(node) {
  (textRange ??= new Range()).selectNodeContents(node);
  return boxOf(textRange);
}

/** Whether an element's edges separate words. @param {View} view */
export function breaksWords({ display, tag }) {
  return (display !== 'inline' && display !== 'contents') || tag === 'br' || tag === 'img';
}

/**
 * The visible text of an element, without the content of fields.
 * @param {View} root
 * @param {number} limit
 * @param {ReadOptions} [options]
 */
export function textOf(root, limit, { skip, used, images } = {}) {
  let text = '';
  let length = 0;
  let budget = READ_BUDGET;
  traverse(root, {
    enter(view) {
      budget--;
      if (view.gone || (view !== root && (isEditorRoot(view.el) || skip?.(view)))) return false;
      if (breaksWords(view)) text += ' ';
      if (images && view.shown && view !== root) {
        const alt = imageLabel(view);
        if (alt) text += ` ${alt} `;
        if (alt) used?.add(view.el);
      }
      return true;
    },
    text(node, parent) {
      const { data } = node;
      if (!/\S/.test(data)) text += ' ';
      else if (visibleTextBox(node, parent)) {
        const piece = data.length > limit ? data.replace(/\s+/g, ' ') : data;
        text += piece.slice(0, limit + 2);
        length += piece.trim().length;
        if (length <= limit) used?.add(node);
      }
    },
    leave(view) {
      if (breaksWords(view)) text += ' ';
    },
    done: () => budget <= 0 || (length > limit && tidy(text).length > limit),
  });
  return cut(tidy(text), limit);
}

/** What a picture says of itself. @param {View} view */
export function imageLabel({ el, tag, role }) {
  if (tag === 'img') return cut(tidy(attr(el, 'alt')), 200);
  return role === 'img' ? cut(tidy(attr(el, 'aria-label')), 200) : '';
}
