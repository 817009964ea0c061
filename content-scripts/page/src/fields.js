// Focuses, fills and reads fields.

/** @param {Args<'focus'>} args @returns {Promise<Result<'focus'>>} */
async function focusOp({ node, select = true, secret = false }) {
  endTypingGuard();
  if (select) requireEditable(editableIn(resolve(node)));
  const { el: target, face } = await reach(node, 'focus');
  const el = editableIn(target);
  if (secret) passwordFields.add(el);
  flashOutline(face);
  safe(/** @type {HTMLElement} */ (el)).focus({ preventScroll: true });
  // A field may hand focus to another, as a search box that opens a dialog does.
  const focused = focusedElement();
  const field = focused && entryKind(focused) ? focused : el;
  if (select && field === el && !holds(el, focused)) throw new Refusal('failed', 'the field does not take focus');
  if (select && field !== el && !holds(el, field) && rawValue(viewOf(field)) !== '') throw new Refusal('failed', 'focus moved to another field');
  if (select) {
    touchedFields.add(field);
    noteEarlierText(field);
    selectContent(field);
    guardTyping(field);
  }
  startWatcher();
  forgetViews();
  return { entry: entryKind(field) ?? 'keys', empty: (isNativeField(field) ? field.value : rawValue(viewOf(field))) === '' };
}

/** The element itself, or the one field inside a widget that wraps it. @param {Element} el */
function editableIn(el) {
  if (entryKind(el) || !FIELD_ROLES.has(viewOf(el).role)) return el;
  return findViews(viewOf(el), view => entryKind(view.el) !== null, 1, 100)[0]?.el ?? el;
}

/** @param {Element} el */
function requireEditable(el) {
  if (!entryKind(el) || isReadOnly(el)) throw new Refusal('not_editable');
}

/** @param {Element} el */
function selectContent(el) {
  if (isNativeField(el)) el.select();
  else getSelection()?.selectAllChildren(el);
}

/** @param {Args<'set_value'>} args */
function setValueOp({ node, text }) {
  const el = editableIn(resolve(node));
  requireEditable(el);
  if (!isNativeField(el)) throw new Refusal('not_editable');
  if (isDisabled(viewOf(el))) throw new Refusal('disabled');
  assignValue(el, valueFor(el, text));
  return {};
}

/** Text in the form that a field's type demands. @param {HTMLInputElement | HTMLTextAreaElement} el @param {string} text */
function valueFor(el, text) {
  const format = VALUE_FORMATS.get(el.type);
  if (!format || !text.trim()) return text;
  const value = parseValue(el.type, text.trim());
  // The browser empties a value that is not valid, such as the 30th of February.
  const trial = Object.assign(doc.createElement('input'), { type: el.type });
  trial.value = value;
  if (!value || !trial.value) throw new Refusal('bad_value', `The field takes ${format}, and “${cut(text, 40)}” is not that.`);
  return value;
}

/**
 * This world never sees a setter that a framework put on the element, so the page takes the change for the user's.
 * @param {HTMLInputElement | HTMLTextAreaElement} el
 * @param {string} value
 */
function assignValue(el, value) {
  el.value = value;
  touchedFields.add(el);
  afterReply(() => fire(el, 'input', 'change'));
}

/** @param {Args<'value'>} args @returns {Result<'value'>} */
function valueOp({ node }) {
  const view = viewOf(editableIn(resolve(node)));
  const value = rawValue(view);
  const sensitive = sensitivityOf(view);
  return { value: sensitive ? '' : value.toWellFormed(), length: [...value].length, ...compact({ sensitive }) };
}

/** @param {Args<'upload'>} args */
function uploadOp({ node, name, type, data }) {
  const target = resolve(node);
  const inner = target instanceof HTMLLabelElement ? target.control : safe(target).querySelector('input[type=file]');
  const el = inner ?? target;
  if (!(el instanceof HTMLInputElement) || el.type !== 'file') throw new Refusal('failed', 'not a file input');
  if (matches(el, ':disabled')) throw new Refusal('disabled');

  const binary = atob(data);
  const bytes = new Uint8Array(binary.length).map((_, index) => binary.charCodeAt(index));
  const transfer = new DataTransfer();
  if (el.multiple) for (const file of el.files ?? []) if (file.name !== name) transfer.items.add(file);
  transfer.items.add(new File([bytes], name, { type }));
  startWatcher();
  el.files = transfer.files;
  afterReply(() => fire(el, 'input', 'change'));
  return {};
}
