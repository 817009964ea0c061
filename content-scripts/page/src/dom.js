// Reads the DOM in ways that a page cannot shadow, and follows the flat tree through shadow roots and slots.

/** Elements other than custom ones that `attachShadow` accepts. */
const SHADOW_HOSTS = new Set(
  'article aside blockquote body div footer h1 h2 h3 h4 h5 h6 header main nav p section span'.split(' '),
);

/** Reads members from the prototype, where named children cannot override them. @type {ProxyHandler<any>} */
const BUILT_INS_ONLY = {
  get(target, key) {
    const member = Reflect.get(Object.getPrototypeOf(target), key, target);
    return typeof member === 'function' ? member.bind(target) : member;
  },
};

/** The document, proof against markup such as `<img name="body">`. @type {Document} */
export const doc = new Proxy(document, BUILT_INS_ONLY);

/**
 * Wraps a node that may be a form, whose fields would hide its members (`<input name="parentNode">`).
 * The result is for member access only: it is not the node itself.
 * @template {Node} T
 * @param {T} node
 * @returns {T}
 */
export function safe(node) {
  return node instanceof HTMLFormElement ? new Proxy(node, BUILT_INS_ONLY) : node;
}

/**
 * Reads a built-in property of any node. In a walk this is quicker than `safe`, because it is not looked up anew for
 * each kind of element.
 * @template T
 * @template {keyof T} Key
 * @param {T} prototype
 * @param {Key} key
 * @returns {(node: T) => T[Key]}
 */
function readerOf(prototype, key) {
  const getter = /** @type {Function} */ (Object.getOwnPropertyDescriptor(prototype, key)?.get);
  return Function.prototype.call.bind(getter);
}

export const tagOf = readerOf(Element.prototype, 'localName');
const openShadowOf = readerOf(Element.prototype, 'shadowRoot');
export const nodeTypeOf = readerOf(Node.prototype, 'nodeType');
export const firstChildOf = readerOf(Node.prototype, 'firstChild');
export const nextSiblingOf = readerOf(Node.prototype, 'nextSibling');
const readyStateOf = readerOf(Document.prototype, 'readyState');
export const { getAttribute, hasAttribute, getBoundingClientRect, matches: matchesSelector } = Element.prototype;
export const { ELEMENT_NODE, TEXT_NODE, CDATA_SECTION_NODE } = Node;

/** An attribute's value, or "". @param {Element} el @param {string} name */
export function attr(el, name) {
  return getAttribute.call(el, name) ?? '';
}

/** @param {Element} el @param {string} name */
export function hasAttr(el, name) {
  return hasAttribute.call(el, name);
}

/** @param {Element} el @param {string} selector */
export function matches(el, selector) {
  return matchesSelector.call(el, selector);
}

/** @param {Element} el */
export function rootNodeOf(el) {
  return Node.prototype.getRootNode.call(el);
}

/** The document or shadow root that holds an element. @param {Element} el @returns {Document | ShadowRoot} */
export function rootOf(el) {
  const root = rootNodeOf(el);
  return root instanceof ShadowRoot ? root : doc;
}

/** The elements that an attribute such as `aria-controls` lists by id. @param {Element} el @param {string} name */
export function referenced(el, name) {
  const ids = attr(el, name);
  return ids ? ids.split(/\s+/).flatMap(id => rootOf(el).getElementById(id) ?? []) : [];
}

/**
 * Built-in elements that had content and no shadow root. Asking Chrome is slow, and a closed root that comes late
 * comes to a custom element or an empty one.
 * @type {WeakSet<Element>}
 */
const plainElements = new WeakSet();

/** An element's open or closed shadow root. @param {Element} el @param {string} [tag] @returns {ShadowRoot | null} */
export function shadowOf(el, tag = tagOf(el)) {
  if (!(SHADOW_HOSTS.has(tag) || tag.includes('-'))) return null;
  if (plainElements.has(el)) return openShadowOf(el);
  if (!(el instanceof HTMLElement)) return null;
  const root = openShadowOf(el) ?? chrome.dom.openOrClosedShadowRoot(el) ?? null;
  if (!root && !tag.includes('-') && firstChildOf(el) && readyStateOf(document) === 'complete') plainElements.add(el);
  return root;
}

/** The parent in the flat tree. @param {Node} node @returns {Element | null} */
export function parentOf(node) {
  const parent = safe(node).parentNode;
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  // `assignedSlot` is null when the root is closed, so ask the slots.
  const slots = shadowOf(parent)?.querySelectorAll('slot') ?? [];
  return [...slots].find(slot => slot.assignedNodes().includes(node)) ?? parent;
}

/** The nearest match among an element and its flat-tree ancestors. @param {Element | null} el @param {string} selector */
export function closest(el, selector) {
  while (el && !matches(el, selector)) el = parentOf(el);
  return el;
}

/** Whether `inner` is `outer` or lies below it in the flat tree. @param {Element} outer @param {Element | null} inner */
export function holds(outer, inner) {
  while (inner && inner !== outer) inner = parentOf(inner);
  return inner !== null;
}

/** The focused element, looking inside shadow roots. */
export function focusedElement() {
  let el = doc.activeElement;
  for (let inner = el; inner; inner = shadowOf(inner)?.activeElement ?? null) el = inner;
  return el;
}

/** The topmost element at a point, looking inside shadow roots. @param {Point} point */
export function elementAt({ x, y }) {
  let el = doc.elementFromPoint(x, y);
  const passed = new Set();
  while (el && !passed.has(el)) {
    passed.add(el);
    el = shadowOf(el)?.elementFromPoint(x, y) ?? el;
  }
  return el;
}

/** The index of a window among another's frames, or -1. @param {Window} outer @param {Window | null} inner */
export function frameIndex(outer, inner) {
  for (let index = 0; index < outer.length; index++) if (outer[index] === inner) return index;
  return -1;
}

/** Sends a plain bubbling event of each type. @param {Element} el @param {...string} types */
export function fire(el, ...types) {
  for (const type of types) safe(el).dispatchEvent(new Event(type, { bubbles: true, composed: type === 'input' }));
}
