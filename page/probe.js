// Tells the content script which role-less elements have pointer listeners, which only the debugger can see.
// This one expression is evaluated in the page's own world with the command line API. It leaves nothing behind,
// and gives the number of elements it examined.
(() => {
  const deadline = performance.now() + 8;
  const declared = 'html,body,a[href],button,input,select,textarea,summary,script,style,head,br,svg *';
  const signals = Object.entries({
    'shannon-probe-click': ['click', 'mousedown', 'pointerdown', 'mouseup', 'dblclick'],
    'shannon-probe-hover': ['mouseenter', 'mouseover', 'pointerenter'],
  });
  // A form's fields hide its members, so these come from the prototypes.
  const { matches, getBoundingClientRect, checkVisibility } = Element.prototype;
  /** @type {(node: Node, member: string) => Element | null} */
  const read = (node, member) => Reflect.get(Element.prototype, member, node);

  // Each stack holds the next sibling to look at, so a long list costs nothing until it is reached.
  const near = [/** @type {Element | null} */ (Reflect.get(Document.prototype, 'body', document))];
  /** @type {Element[]} */
  const far = [];
  let examined = 0;
  while ((near.length > 0 || far.length > 0) && performance.now() < deadline) {
    const screenDone = near.length === 0;
    const el = screenDone ? far.pop() : near.pop();
    if (!el) continue;
    if (!screenDone) {
      const sibling = read(el, 'nextElementSibling');
      if (sibling) near.push(sibling);
      const { top, bottom, height } = getBoundingClientRect.call(el);
      if (height === 0 && !checkVisibility.call(el) && getComputedStyle(el).display !== 'contents') continue;
      if (height > 0 && (bottom < 0 || top > innerHeight)) {
        far.push(el);
        continue;
      }
    }
    examined++;
    if (!matches.call(el, declared)) {
      const listeners = getEventListeners(el);
      for (const [signal, types] of signals) {
        if (types.some(type => listeners[type])) EventTarget.prototype.dispatchEvent.call(el, new Event(signal, { composed: true }));
      }
    }
    near.push(read(el, 'firstElementChild'), read(el, 'shadowRoot')?.firstElementChild ?? null);
  }
  return examined;
})()
