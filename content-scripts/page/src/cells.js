// Reads the values in one cell of a table or one card of a list, each under a key that its neighbours share.

import { cut } from '../../shared/strings.js';
import { hrefOf, rawValue } from './controls.js';
import { attr, matches, safe } from './dom.js';
import { entryKind, isEditorRoot, isNativeField } from './roles.js';
import { ROW_TEXT_LIMIT } from './rows.js';
import { sensitivityOf } from './sensitive.js';
import { excerpt } from './stakes.js';
import { identifierWords, tidy } from './strings.js';
import { breaksWords, imageLabel, traverse, visibleTextBox } from './text.js';

const MAX_CELL_CHARS = 20_000;
const CELL_ELEMENT_LIMIT = 2000;
/** Classes that come and go between the rows of one list. */
const PASSING_CLASSES = /^(is-|has-|ng-)|(^|[-_])(odd|even|active|selected|first|last)$|\d\d/;

/**
 * The values in `root`, in the order of the text. The key "" holds all of it. Struck-out text is in no value but its own.
 * @param {View} root
 * @returns {Map<string, CellValue>}
 */
export function cellValues(root) {
  /** @type {Map<string, CellValue>} */
  const values = new Map();
  /** @type {CellPart[]} */
  const open = [];
  let budget = CELL_ELEMENT_LIMIT;
  /** @param {string} text */
  const addText = text => {
    const inner = open[open.length - 1];
    inner.own += text;
    for (const part of open) if (part.isStruck === inner.isStruck) part.text += text;
  };
  traverse(root, {
    enter(view) {
      const outer = open.at(-1);
      const control = controlValue(view);
      if ((view.gone && control === null) || (outer && view.tag === 'table')) return false;
      budget--;
      if (outer && breaksWords(view)) addText(' ');
      const part = partFor(view, outer);
      open.push(part);
      // The slot keeps the order of the text, since a part's value is known only when it ends.
      values.set(part.key, { text: '', name: part.name, kind: 'part' });
      if (control !== null) addText(control);
      return true;
    },
    text(node, parent) {
      if (!/\S/.test(node.data)) addText(' ');
      else if (visibleTextBox(node, parent) && !(isEditorRoot(parent.el) && sensitivityOf(parent))) addText(node.data);
    },
    leave(view) {
      const part = /** @type {CellPart} */ (open.pop());
      const outer = open.at(-1);
      const [text, own] = [tidy(part.text), tidy(part.own)];
      const icon = text ? '' : iconLabel(view) || part.icon;
      const { key, name, isStruck } = part;
      // A mere wrapper adds nothing to the values inside it, unless it makes one line of them.
      const isValue = !outer || own !== '' || (part.filled > 1 && !part.hasBlocks) || (icon !== '' && !part.icon);
      values.set(key, { text: text || icon, name, kind: isStruck && outer ? 'struck' : 'part', isWrapper: !isValue });
      if (own && own !== text) values.set(`${key}/own`, { text: own, name: part.label || name, kind: 'part' });
      const address = view.role === 'link' ? hrefOf(view.el) : '';
      if (/^(https?|mailto):/.test(address)) values.set(`${key}/link`, { text: address, name, kind: 'link' });
      if (!outer) return;
      if (breaksWords(view)) addText(' ');
      outer.icon ||= icon;
      outer.filled += Number(text !== '' && isStruck === outer.isStruck);
      outer.hasBlocks ||= text !== '' && !view.display.startsWith('inline');
      outer.label = view.tag === 'dt' || view.tag === 'th' || /^.{1,30}[:：]$/.test(text) ? text : '';
    },
    done: () => budget <= 0,
  });
  for (const [key, value] of values) {
    if (!value.text) values.delete(key);
    else value.isCut = budget <= 0 || value.text.length > MAX_CELL_CHARS;
    value.text = excerpt(value.text, 0, MAX_CELL_CHARS);
  }
  return values;
}

/** @param {View} view @param {CellPart | undefined} outer @returns {CellPart} */
export function partFor(view, outer) {
  const kind = outer?.label ? `=${outer.label}` : kindOf(view);
  const nth = outer?.kinds.get(kind) ?? 0;
  outer?.kinds.set(kind, nth + 1);
  const name = outer?.label || attr(view.el, 'data-label') || attr(view.el, 'itemprop') || identifierWords(kindOf(view).split('.')[1] ?? '');
  return {
    key: outer ? `${outer.key}/${kind}${nth > 0 ? `#${nth}` : ''}` : '',
    name: view.role === 'heading' ? 'heading' : name || (outer?.name ?? ''),
    isStruck: (outer?.isStruck ?? false) || (outer !== undefined && view.style.textDecorationLine.includes('line-through')),
    kinds: new Map(), text: '', own: '', icon: '', label: '', filled: 0, hasBlocks: false,
  };
}

/** The tag and the first lasting class. @param {View} view */
export function kindOf({ tag, classes }) {
  return `${tag}.${classes.split(/\s+/).find(name => name && !PASSING_CLASSES.test(name)) ?? ''}`;
}

/** What a tick box or a field holds, or null for any other element. A styled tick box is often invisible itself. @param {View} view */
function controlValue(view) {
  const { el, role } = view;
  if (view.display === 'none' || view.parent?.gone) return null;
  if (['checkbox', 'switch', 'radio'].includes(role)) return matches(el, ':checked,[aria-checked=true]') ? ' yes ' : ' no ';
  const isField = el instanceof HTMLSelectElement || (isNativeField(el) && entryKind(el) !== null);
  if (!isField || !view.shown) return null;
  return sensitivityOf(view) ? '' : ` ${rawValue(view)} `;
}

/** What a picture or an icon without text stands for. @param {View} view */
function iconLabel(view) {
  const { el, tag } = view;
  if (!view.visible || view.gone || view.role === 'button') return '';
  const title = tag === 'svg' ? safe(el).querySelector('title')?.textContent : attr(el, 'title');
  return imageLabel(view) || cut(tidy(attr(el, 'aria-label') || (title ?? '')), ROW_TEXT_LIMIT);
}
