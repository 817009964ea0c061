// Presses keys with DOM events, and does by hand what the browser does only for trusted ones.

import { defaultButton, submitsImplicitly } from './describe.js';
import { closest, doc, focusedElement, matches, safe } from './dom.js';
import { INPUT_ROLES, entryKind, faceOf, isDisabled, isEditorRoot, isNativeField, isReadOnly } from './roles.js';
import { findViews } from './text.js';
import { forgetViews, viewOf } from './view.js';

export const FOCUSABLE_SELECTOR = 'a[href],button,input,select,textarea,summary,iframe,[tabindex],[contenteditable]';
/** The editing command that performs each kind of input. */
const EDIT_COMMANDS = {
  insertText: 'insertText',
  insertParagraph: 'insertParagraph',
  insertLineBreak: 'insertLineBreak',
  deleteContentBackward: 'delete',
  deleteContentForward: 'forwardDelete',
};

/** @param {KeyPress} press */
export function pressKey({ key = '', code = '', keyCode = 0, modifiers = 0 }) {
  const el = focusedElement() ?? doc.documentElement;
  const [altKey, ctrlKey, metaKey, shiftKey] = [1, 2, 4, 8].map(bit => (modifiers & bit) !== 0);
  const init = { key, code, keyCode, which: keyCode, altKey, ctrlKey, metaKey, shiftKey, bubbles: true, cancelable: true, composed: true };
  /** @type {(target: Element, type: string, extra?: KeyboardEventInit) => boolean} */
  const send = (target, type, extra) => safe(target).dispatchEvent(new KeyboardEvent(type, { ...init, ...extra }));

  const command = altKey || ctrlKey || metaKey;
  const charCode = key === 'Enter' ? 13 : [...key].length === 1 ? key.codePointAt(0) : 0;
  const allowed = send(el, 'keydown') && (command || !charCode || send(el, 'keypress', { charCode, keyCode: charCode, which: charCode }));
  if (allowed && !command) performKey(el, key, shiftKey);
  if (allowed && (ctrlKey || metaKey) && key.toLowerCase() === 'a') doc.execCommand('selectAll');
  send(focusedElement() ?? el, 'keyup');
}

/** @param {Element} el @param {string} key @param {boolean} shift */
function performKey(el, key, shift) {
  const editable = entryKind(el) !== null && !isReadOnly(el);
  if (key === 'Tab') moveFocus(el, shift ? -1 : 1);
  else if (key === 'Enter') performEnter(el, editable, shift);
  else if (key === 'Escape') /** @type {HTMLDialogElement | null} */ (closest(el, 'dialog:modal'))?.requestClose();
  else if (editable && key === 'Backspace') editText(el, 'deleteContentBackward');
  else if (editable && key === 'Delete') editText(el, 'deleteContentForward');
  else if (editable && [...key].length === 1) editText(el, 'insertText', key);
  else if (key === ' ' && el instanceof HTMLElement && matches(el, 'button,summary,input')) el.click();
}

/** @param {Element} el @param {boolean} editable @param {boolean} shift */
function performEnter(el, editable, shift) {
  if (el instanceof HTMLInputElement && INPUT_ROLES.get(el.type) !== 'button') {
    const button = el.form && defaultButton(el.form);
    if (button) button.click();
    else if (el.form && submitsImplicitly(el.form)) safe(el.form).requestSubmit();
  } else if (editable) editText(el, shift || isNativeField(el) ? 'insertLineBreak' : 'insertParagraph');
  else if (el instanceof HTMLElement && matches(el, 'a[href],button,summary,input')) el.click();
}

/**
 * Edits at the selection. `execCommand` sends no `beforeinput`, and some editors listen to nothing else.
 * @param {Element} el
 * @param {keyof typeof EDIT_COMMANDS} inputType
 * @param {string} [data]
 */
export function editText(el, inputType, data) {
  const selection = getSelection();
  const targetRanges = !isNativeField(el) && selection?.rangeCount ? [new StaticRange(selection.getRangeAt(0))] : [];
  const event = new InputEvent('beforeinput', { inputType, data, targetRanges, bubbles: true, cancelable: true, composed: true });
  if (safe(el).dispatchEvent(event)) doc.execCommand(EDIT_COMMANDS[inputType], false, data);
}

/** @param {Element} from @param {1 | -1} step */
function moveFocus(from, step) {
  forgetViews();
  const scope = viewOf(closest(from, 'dialog:modal') ?? doc.documentElement);
  /** @param {View} view */
  const order = ({ el }) => safe(/** @type {HTMLElement} */ (el)).tabIndex;
  /** @param {View} view */
  const isStop = view => view.el === from ||
    (matches(view.el, FOCUSABLE_SELECTOR) && (order(view) >= 0 || isEditorRoot(view.el)) && !isDisabled(view) && faceOf(view) !== null);
  const stops = findViews(scope, isStop, Infinity, 30_000);
  const rank = (/** @type {View} */ view) => (order(view) > 0 ? order(view) : Number.MAX_SAFE_INTEGER);
  stops.sort((a, b) => rank(a) - rank(b));
  const next = stops.at((stops.findIndex(view => view.el === from) + step) % stops.length)?.el;
  if (next instanceof HTMLElement) safe(next).focus();
  if (next instanceof HTMLInputElement) next.select();
}
