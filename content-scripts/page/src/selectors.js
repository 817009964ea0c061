// Lists CSS selectors for what can be seen in the document, for a model that writes a page script.

import { cut } from '../../shared/strings.js';
import { attr, doc, rootOf } from './dom.js';
import { traverseReadable } from './readable.js';
import { tidy } from './strings.js';

const MAX_SELECTORS = 2_000;
const SAMPLE_CHARS = 60;
/** A text is a sample for this many of the elements around it. */
const SAMPLE_DEPTH = 4;
const SELECTOR_ATTRIBUTES = ['name', 'type', 'role', 'data-testid', 'aria-label'];
const SCOPE_TAGS = new Set('article aside dialog footer form header main nav table'.split(' '));

/** @returns {Result<'selectors'>} */
export function selectorsOp() {
  /** @type {Map<string, SelectorSample>} */
  const samples = new Map();
  /** For each open element, its sample and what its children's selectors begin with. @type {{sample?: SelectorSample, scope: string}[]} */
  const open = [];
  traverseReadable({
    enter(view) {
      if (view.tag === 'svg') return false;
      const scope = open.at(-1)?.scope ?? '';
      // `querySelector` does not reach into a shadow root.
      const own = rootOf(view.el) === doc && !['html', 'body'].includes(view.tag) ? ownSelector(view) : '';
      const selector = own.includes('#') ? own : `${scope} ${own}`.trim();
      if (own && view.shown && !samples.has(selector) && samples.size < MAX_SELECTORS) samples.set(selector, { selector, count: 0, text: '' });
      const sample = own && view.shown ? samples.get(selector) : undefined;
      if (sample) sample.count++;
      open.push({ sample, scope: own && (own !== view.tag || SCOPE_TAGS.has(own)) ? own : scope });
      return true;
    },
    text(node) {
      const wanting = open.slice(-SAMPLE_DEPTH).flatMap(({ sample }) => (sample && sample.text.length <= SAMPLE_CHARS ? [sample] : []));
      for (const sample of new Set(wanting)) sample.text = tidy(`${sample.text} ${node.data}`);
    },
    leave: () => void open.pop(),
  });
  // The ellipsis tells the worker that a secret may have been cut in two.
  const clipped = (/** @type {string} */ text) => cut(text, SAMPLE_CHARS) + (text.length > SAMPLE_CHARS ? '…' : '');
  return [...samples.values()].map(sample => ({ ...sample, text: clipped(sample.text) }));
}

/** Uses only names that need no escaping, and no numbered id, which would fit one row of many. @param {View} view */
function ownSelector({ el, tag }) {
  const isPlain = (/** @type {string} */ name) => /^[a-z_][\w-]{0,39}$/i.test(name);
  if (!isPlain(tag)) return '';
  const id = attr(el, 'id');
  if (isPlain(id) && !/\d\d|[-_]\d/.test(id)) return `${tag}#${id}`;
  const classes = attr(el, 'class').split(/\s+/).filter(isPlain).slice(0, 3);
  const attributes = SELECTOR_ATTRIBUTES.filter(name => /^[\p{L}\p{N} _-]{1,40}$/u.test(attr(el, name))).slice(0, 2);
  return [tag, ...classes].join('.') + attributes.map(name => `[${name}="${attr(el, name)}"]`).join('');
}
