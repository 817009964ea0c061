// Finds behaviour that markup does not declare: listeners that the probe saw, and what `:hover` rules do.

import { matches, safe } from './dom.js';
import { hasWords } from './strings.js';
import { UNRENDERED_TAGS, ancestorView } from './view.js';

const RULE_LIMIT = 30_000;
/** Matching every element against more rules than this may take longer than measuring them all. */
const FEW_RULES = 30;
/** Properties that a `:hover` rule sets to bring hidden content into view. */
const REVEALING_PROPERTIES = ['display', 'visibility', 'opacity', 'left', 'top', 'max-height', 'height', 'transform', 'clip'];

/** @type {WeakSet<EventTarget>} */
export const clickListeners = new WeakSet();
/** @type {WeakSet<EventTarget>} */
const hoverListeners = new WeakSet();
/** @type {WeakSet<EventTarget>} */
export const dropListeners = new WeakSet();
const LISTENERS_BY_SIGNAL = new Map([
  ['shannon-probe-click', clickListeners], ['shannon-probe-hover', hoverListeners], ['shannon-probe-drop', dropListeners],
]);
/** @type {WeakMap<CSSStyleSheet, SheetRules>} */
const rulesBySheet = new WeakMap();

listenForProbe();

/** Receives events from `listeners.rs`. Adding a listener twice does nothing, and `document.open()` removes it. */
export function listenForProbe() {
  for (const signal of LISTENERS_BY_SIGNAL.keys()) addEventListener(signal, noteProbe, true);
}

/** @param {Event} event */
function noteProbe(event) {
  LISTENERS_BY_SIGNAL.get(event.type)?.add(event.composedPath()[0]);
  event.stopImmediatePropagation();
}

/** The `:hover` rules of one document or shadow root. */
export class HoverRules {
  /** @param {Document | ShadowRoot} root */
  constructor(root) {
    const sheets = [...root.styleSheets, ...root.adoptedStyleSheets].map(sheetRules);
    this.reveals = sheets.flatMap(sheet => sheet.reveals);
    this.anyRevealed = this.reveals.length > 0 ? `:is(${this.reveals.map(rule => rule.content).join(',')})` : '';
    // `:scope` and `&` mean something else to a search than to `matches`.
    const searchable = this.reveals.length <= FEW_RULES && !/:scope|&/.test(this.anyRevealed);
    /** The elements that `anyRevealed` matches, if they are quick to find. */
    this.revealed = searchable ? new Set(this.anyRevealed ? root.querySelectorAll(this.anyRevealed) : []) : null;
    this.unreadable = sheets.some(sheet => sheet.unreadable);
    const pointers = sheets.flatMap(sheet => sheet.pointers).join(',');
    /** Elements that get a pointer cursor only once hovered. */
    this.pointing = new Set(pointers ? root.querySelectorAll(`:is(${pointers})`) : []);
  }

  /** False only if `triggerOf` is sure to find nothing, which spares measuring the element. @param {View} view */
  mayReveal({ el, parent, position }) {
    if ((parent && hoverListeners.has(parent.el)) || (this.unreadable && position === 'absolute')) return true;
    return this.revealed?.has(el) ?? true;
  }

  /** The element to hover so that a hidden one shows, if any. @param {View} hidden @returns {View | null} */
  triggerOf(hidden) {
    const { el, parent } = hidden;
    if (!parent || UNRENDERED_TAGS.has(hidden.tag)) return null;
    if ((this.revealed?.has(el) ?? matches(el, this.anyRevealed)) && isWorthRevealing(el)) {
      for (const { trigger, content, beside } of this.reveals) {
        if (!matches(el, `:is(${content})`)) continue;
        const view = beside ? parent : ancestorView(parent, above => matches(above.el, `:is(${trigger})`), 4);
        if (view) return view;
      }
    }
    const listens = hoverListeners.has(parent.el);
    if (!listens && !(this.unreadable && matches(parent.el, 'li,nav *,[class*=menu i],[class*=dropdown i]'))) return null;
    return (listens || hidden.style.position === 'absolute') && safe(el).querySelector('a[href],button,[role^=menuitem]') ? parent : null;
  }
}

/** @param {Element} el */
function isWorthRevealing(el) {
  const controls = 'a[href],button,input,[role],[onclick]';
  return matches(el, controls) || safe(el).querySelector(controls) !== null || hasWords(safe(el).textContent ?? '');
}

/** Reads a sheet once, and again when its length changes. @param {CSSStyleSheet} sheet @returns {SheetRules} */
function sheetRules(sheet) {
  /** @type {SheetRules} */
  const found = { length: 0, reveals: [], pointers: [], unreadable: false };
  try {
    found.length = sheet.cssRules.length;
    const known = rulesBySheet.get(sheet);
    if (known?.length === found.length) return known;
    rulesBySheet.set(sheet, found);
    const lists = [{ rules: sheet.cssRules, outer: '' }];
    let budget = RULE_LIMIT;
    for (const { rules, outer } of lists) {
      for (let index = 0, rule; (rule = rules[index]) && budget > 0; index++, budget--) {
        if (rule instanceof CSSStyleRule) {
          const selector = outer ? rule.selectorText.replaceAll('&', outer) : rule.selectorText;
          if (selector.includes(':hover')) noteHoverRule(selector, rule.style, found);
          if (rule.cssRules.length > 0) lists.push({ rules: rule.cssRules, outer: selector.includes(',') ? `:is(${selector})` : selector });
        } else if (rule instanceof CSSImportRule) found.unreadable = true;
        else if (rule instanceof CSSGroupingRule && !(rule instanceof CSSMediaRule && !matchMedia(rule.conditionText).matches)) {
          lists.push({ rules: rule.cssRules, outer });
        }
      }
    }
  } catch {
    // The rules of a sheet from another origin cannot be read.
    found.unreadable = true;
  }
  return found;
}

/** @param {string} selectors @param {CSSStyleDeclaration} style @param {SheetRules} found */
function noteHoverRule(selectors, style, found) {
  const points = style.cursor === 'pointer';
  const reveals = REVEALING_PROPERTIES.some(property => !['', 'none', 'hidden', '0'].includes(style.getPropertyValue(property)));
  if (!points && !reveals) return;
  for (const selector of selectors.split(/,(?![^(]*\))/)) {
    const [, trigger, rest] = /^([^(]*?(?:\([^()]*\)[^(]*?)*):hover(.*)$/.exec(selector.trim()) ?? [];
    if (!trigger || selector.includes('::') || /[\s>+~]$/.test(trigger)) continue;
    // A list inside `:is()` may have been split, and a stray bracket would make every match throw.
    if (selector.split(')').length > selector.split('(').length && !CSS.supports(`selector(${selector})`)) continue;
    const content = trigger + rest.replaceAll(':hover', '');
    if (points) found.pointers.push(content);
    if (reveals && /[\s>+~]/.test(rest)) found.reveals.push({ trigger, content, beside: /^\S*\s*[+~]/.test(rest) });
  }
}
