// Reads and writes a composer so that the editor behind it takes the text into its own state.

import { OperationError } from '../../shared/errors.js';
import { nextTask } from '../../shared/tasks.js';
import { PROSE, all, gist, overlaps } from './dom.js';
import { ECHO_EDGE, gistsOf } from './echo.js';
import { MAX_DEPTH } from './markdown.js';
import { isField } from './parts.js';
import { until } from './waits.js';

/** How long an editor may take to draw what it was given. */
const EDITOR_MS = 600;
/** What editors put in a composer that is not its content. */
const EDITOR_PROPS = '.ProseMirror-separator, .ProseMirror-widget, [aria-hidden=true], [contenteditable=false][class*=placeholder i]';

/**
 * Ways to insert text; each says whether it was accepted. None types a newline, which would send. Pasting comes last,
 * since sites turn a long paste into an attachment.
 * @type {Record<FillMethod, (el: HTMLElement, text: string) => boolean>}
 */
const INSERTERS = {
  // Lexical and its like build their state from this event, and undo changes made to their DOM.
  input_event: (el, text) => offerInput(el, { inputType: 'insertText', dataTransfer: transfer({ 'text/plain': text }) }),
  // One edit, where `insertText` makes one for each line and takes seconds over a long prompt.
  insert: (_, text) => document.execCommand('insertHTML', false, escapeHtml(text)),
  // ProseMirror and Quill learn of typing by observing their DOM, so they take this too, if it has a paragraph a line.
  // An editing command would do the same, but needs 20 s for 2,000 lines.
  edit(el, text) {
    el.replaceChildren(...paragraphs(text));
    getSelection()?.collapse(el.lastChild, el.lastChild?.childNodes.length);
    el.dispatchEvent(new InputEvent('input', { inputType: 'insertText', bubbles: true, composed: true }));
    return true;
  },
  paste(el, text) {
    // The mark makes ProseMirror keep white space, and Tiptap skip its Markdown rules.
    const html = text.split('\n').map(line => `<p>${escapeHtml(line)}</p>`).join('').replace('<p', '<p data-pm-slice="1 1 []"');
    const clipboardData = transfer({ 'text/plain': text, 'text/html': html });
    return !el.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true, composed: true }));
  },
  value(el, text) {
    if (!isField(el)) return false;
    el.value = text;
    el.dispatchEvent(new InputEvent('input', { inputType: 'insertText', data: text, bubbles: true, composed: true }));
    return true;
  },
};

/**
 * Writes in an empty composer, and says how. It leaves the composer empty if no way gives the text back.
 * @param {() => HTMLElement} composer Found afresh each time, since a site may replace it. @param {string} text
 */
export async function writeComposer(composer, text) {
  /** @type {FillMethod[]} */
  const methods = isField(composer()) ? ['insert', 'value'] : ['input_event', isPlain(composer()) ? 'insert' : 'edit', 'paste'];
  const typing = new AbortController();
  for (const type of ['keydown', 'paste', 'drop', 'compositionstart']) {
    composer().addEventListener(type, event => event.isTrusted && typing.abort(), { signal: typing.signal });
  }
  // The user may type meanwhile, or the site restore a draft. What a failed attempt left begins with words of ours.
  const checkForDraft = () => {
    const start = gist(composerText(composer())).slice(0, ECHO_EDGE);
    if (typing.signal.aborted || !gistsOf(text).concat('').some(words => words.includes(start))) throw new OperationError('draft');
  };
  try {
    for (const method of methods) {
      checkForDraft();
      await clearComposer(composer());
      await selectContent(composer());
      checkForDraft();
      if (!INSERTERS[method](composer(), text)) continue;
      // The editor gets its turn first: it may yet undo or rewrite what the DOM shows.
      await nextTask();
      if (await until(EDITOR_MS, () => holds(composer(), text))) return method;
    }
    checkForDraft();
  } finally {
    typing.abort();
  }
  await clearComposer(composer());
  throw new OperationError('rejected');
}

/** @param {HTMLElement} el */
export async function clearComposer(el) {
  if (composerText(el).replace(/^\n$/, '') === '') return;
  await selectContent(el);
  if (!hasFocus(el)) return;
  if (isField(el) || !offerInput(el, { inputType: 'deleteContentBackward' })) document.execCommand('delete');
  await nextTask();
  await until(EDITOR_MS, () => isEmpty(el));
}

/** @param {HTMLElement} el */
async function selectContent(el) {
  el.focus({ preventScroll: true });
  // Editing commands go wherever the focus is, and a dialog may be holding it.
  if (!hasFocus(el)) throw new OperationError('no_composer', 'the composer does not take the focus');
  if (isField(el)) el.select();
  else document.execCommand('selectAll');
  // Editors learn of the selection from an event, which is queued.
  await nextTask();
}

/** @param {HTMLElement} el */
function hasFocus(el) {
  return document.activeElement !== null && document.activeElement !== document.body && overlaps(el, document.activeElement);
}

/** Whether the editor dealt with the input itself. @param {HTMLElement} el @param {InputEventInit} init */
function offerInput(el, init) {
  return !el.dispatchEvent(new InputEvent('beforeinput', { ...init, bubbles: true, cancelable: true, composed: true }));
}

/** @param {Record<string, string>} formats */
function transfer(formats) {
  const data = new DataTransfer();
  for (const [type, content] of Object.entries(formats)) data.setData(type, content);
  return data;
}

/** @param {HTMLElement} el */
function isPlain(el) {
  return el.contentEditable === 'plaintext-only';
}

/** @param {string} text */
function paragraphs(text) {
  return text.split('\n').map(line => {
    const paragraph = document.createElement('p');
    paragraph.append(line || document.createElement('br'));
    return paragraph;
  });
}

/** @param {string} text */
function escapeHtml(text) {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** @param {HTMLElement} el */
function composerText(el) {
  return isField(el) ? el.value : linesOf(el, EDITOR_PROPS);
}

/** Text with a newline for each break and between blocks. @param {Element} root @param {string} skipped */
export function linesOf(root, skipped) {
  let text = '';
  let lineOpen = false;
  const endLine = () => {
    if (lineOpen) text += '\n';
    lineOpen = false;
  };
  /** @param {Node} node @param {number} depth */
  const visit = (node, depth) => {
    if (node instanceof Element && node.matches(skipped)) return;
    if (node.nodeName === 'BR') {
      lineOpen = true;
      endLine();
    } else if (node instanceof Text || (node instanceof Element && depth > MAX_DEPTH)) {
      text += node.textContent;
      if (node.textContent) lineOpen = !node.textContent.endsWith('\n');
    } else if (node instanceof Element) {
      const isBlock = node.matches(`${PROSE}, div, li, tr`);
      if (isBlock) endLine();
      for (const child of node.childNodes) visit(child, depth + 1);
      if (isBlock) endLine();
    }
  };
  for (const child of root.childNodes) visit(child, 0);
  return text;
}

/** @param {HTMLElement} el */
export function isEmpty(el) {
  return evenSpaces(composerText(el)) === '' && all('img', el).every(image => image.matches(EDITOR_PROPS));
}

/** @param {HTMLElement} el @param {string} text */
export function holds(el, text) {
  return evenSpaces(composerText(el)) === evenSpaces(text);
}

/** Editors differ in how they keep runs of spaces and blank lines, but must keep the words and lines. @param {string} text */
function evenSpaces(text) {
  return text.replace(/[\u200b\ufeff]/g, '').replace(/\s+/g, run => (run.includes('\n') ? '\n' : ' ')).trim();
}
