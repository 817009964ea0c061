// Changes a page as a new release of its app might, for `cargo xtask bench replay`. It runs before the page's own
// scripts. The same seed gives the same changes.

const REORDERED = 'fieldset, .submit-row, #content-main, #nav-sidebar tbody, #filters, #todoapp';
const BANNER = `<p>New: reading lists. <a href="#offers">Active offers</a> <a href="#club">Add book club</a></p>
  <label>Title of your list <input></label> <label><input type="checkbox"> Rye news</label>
  <button type="button">Save for later</button>`;

/** `changes` has any of "ids", "classes", "order", "wrappers" and "banner". */
function redesign(seed, changes) {
  let state = seed + 1;
  const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const names = new Map();
  const rename = name => names.get(name) ?? names.set(name, `x${Math.floor(random() * 2 ** 32).toString(36)}`).get(name);
  const done = new WeakSet();
  const isNew = thing => !done.has(thing) && done.add(thing);

  function changeElement(element) {
    if (changes.includes('wrappers') && element.matches('a, button, input, select, label') && random() < 0.7) {
      const wrapper = document.createElement(random() < 0.5 ? 'span' : 'div');
      element.replaceWith(wrapper);
      wrapper.append(element);
    }
    for (const name of changes.includes('ids') ? ['id', 'for', 'aria-labelledby', 'aria-describedby'] : []) {
      if (element.hasAttribute(name)) element.setAttribute(name, element.getAttribute(name).replace(/\S+/g, rename));
    }
    if (changes.includes('classes') && element.hasAttribute('class')) {
      element.setAttribute('class', element.getAttribute('class').replace(/\S+/g, rename));
    }
  }

  // The style sheets follow, so that the page looks as it did.
  function changeRules(rules) {
    for (const rule of rules) {
      if (rule.selectorText && isNew(rule)) {
        const isChanged = mark => changes.includes(mark === '#' ? 'ids' : 'classes');
        rule.selectorText = rule.selectorText.replace(/([#.])([a-z_][\w-]*)/gi, (whole, mark, name) =>
          isChanged(mark) ? mark + rename(name) : whole);
      }
      changeRules(rule.cssRules ?? rule.styleSheet?.cssRules ?? []);
    }
  }

  function reorder() {
    for (const parent of document.querySelectorAll(REORDERED)) {
      const keyed = [...parent.children].map(child => [random(), child]);
      parent.append(...keyed.sort(([a], [b]) => a - b).map(([, child]) => child));
    }
    // The app adds to this list later, so it is turned round by style.
    document.querySelector('#todo-list')?.setAttribute('style', 'display: flex; flex-direction: column-reverse');
  }

  // Its controls are named like the routines' targets, and any use of one is noted.
  function addBanner() {
    const banner = Object.assign(document.createElement('aside'), { innerHTML: BANNER });
    banner.style.cssText = `position: ${seed % 2 ? 'sticky' : 'relative'}; top: 0; z-index: 99; background: #fec;
      color: #000; padding: ${10 + Math.floor(random() * 40)}px`;
    for (const type of ['click', 'input']) banner.addEventListener(type, () => sessionStorage.setItem('bannerUsed', ''));
    document.body.prepend(banner);
  }

  const changeElements = () => [...document.querySelectorAll('body, body *')].filter(isNew).forEach(changeElement);
  const changeStyles = () => [...document.styleSheets].forEach(sheet => changeRules(sheet.cssRules));
  addEventListener('load', changeStyles);
  addEventListener('DOMContentLoaded', () => {
    if (changes.includes('order')) reorder();
    if (changes.includes('banner')) addBanner();
    changeElements();
    changeStyles();
    new MutationObserver(changeElements).observe(document.body, { childList: true, subtree: true });
    globalThis.isRedesigned = true;
  });
}

globalThis.redesign = redesign;
