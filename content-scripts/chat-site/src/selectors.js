// Writes selectors for an element that the user pointed at, those likeliest to outlast a redesign first.

import { EDITABLES, NOT_ANSWER, all, follows, isShown, lineage, only, textNodes } from './dom.js';
import { echoesOf, gistsOf } from './echo.js';
import { isField } from './parts.js';
import { turns } from './turns.js';

const MAX_SELECTORS = 4;
const MAX_TRAITS = 12;
const ANCHOR_DEPTH = 6;
/** Names of what an element is doing or where it stands in a list, as opposed to what it is. */
const PASSING = /(^|[-_])(active|animat\w*|blank|busy|complete\w*|current|disabled|done|empty|enabled|final|finished|first|focus\w*|has|hover\w*|is|last|latest|loading|new|open|pending|ready|selected|state|status|streaming|visible)($|[-_])/i;
const PER_ITEM = /(id|index|idx|key|time|timestamp|number|order|seq|turn|start|end|-n|-i)$/i;
/** Names that a build tool or a counter generates. */
const GENERATED = /\d|^(css|sc|jsx|svelte)-|^_|[^\w-]/;

/** Selectors that match this element alone. @param {HTMLElement} el */
export function uniqueSelectors(el) {
  const id = el.id && !GENERATED.test(el.id) ? [`#${CSS.escape(el.id)}`] : [];
  const labels = ['aria-label', 'placeholder', 'title'].flatMap(name => attributeSelector(el, name));
  const kind = el.isContentEditable ? `${el.localName}[contenteditable]` : el.localName;
  const { lasting, generated } = traitsOf(el);
  const own = [...lasting, ...labels].map(trait => el.localName + trait);
  const anchored = anchorsOf(el).flatMap(anchor => [...own, kind].map(selector => `${anchor} ${selector}`));
  const bare = el.isContentEditable || isField(el) ? [kind] : [];
  /** @param {string} selector */
  const isUnique = selector => only(all(selector).filter(isShown)) === el;
  // One of each sort, so that one change to the site does not break them all.
  const sorts = [id, own.slice(0, lasting.length), own.slice(lasting.length), anchored, bare, generated.map(trait => el.localName + trait), [pathTo(el)]];
  return sorts.flatMap(sort => sort.find(isUnique) ?? []).slice(0, MAX_SELECTORS);
}

/** Selectors that match every answer like this one, and no user's turn. @param {HTMLElement} body @param {string} [prompt] */
export function answerSelectors(body, prompt) {
  const line = lineage(body).slice(0, ANCHOR_DEPTH);
  // The answers are the elements that are like this one in every lasting way, and stand in the same kind of place.
  const likeness = line.map(el => {
    const { lasting, generated } = traitsOf(el);
    return el.localName + [...lasting, ...generated].join('');
  });
  const exact = likeness.toReversed().join(' > ');
  const prompts = [...(prompt ? [prompt] : []), ...[...turns.values()].map(turn => turn.prompt)];
  const echoes = prompts.flatMap(text => echoesOf({ prompt: text, gists: gistsOf(text) })).filter(echo => !body.contains(echo.end));
  /** @param {HTMLElement[]} found */
  const hasUsers = found => echoes.some(echo => found.some(el => el.contains(echo.end)));
  const answers = all(exact);

  const level = line.findIndex(el => [el.previousElementSibling, el.nextElementSibling].some(beside => beside && answers.some(answer => beside.contains(answer))));
  const turn = line[level];
  const takesTurns = turn !== undefined && [...(turn.parentElement?.children ?? [])].every(el => answers.filter(answer => el.contains(answer)).length === 1);
  if (hasUsers(answers) || (takesTurns && !holdsPromptsToo(turn, body))) {
    // Both sides look the same, so only their order tells them apart.
    if (!turn?.parentElement) return [];
    const parity = [...turn.parentElement.children].indexOf(turn) % 2 === 0 ? 'odd' : 'even';
    const alternate = likeness.with(level, `${likeness[level]}:nth-child(${parity})`).toReversed().join(' > ');
    return hasUsers(all(alternate)) ? [] : [alternate];
  }

  /** @param {string} selector */
  const fits = selector => {
    const found = all(selector);
    return found.length === answers.length && found.every((el, index) => el === answers[index]);
  };
  const { lasting, generated } = traitsOf(body);
  const own = lasting.map(trait => body.localName + trait);
  const anchored = line.slice(1).flatMap((above, index) => {
    const steps = line.slice(0, index + 1).map(el => el.localName).reverse().join(' > ');
    const anchors = traitsOf(above).lasting.map(trait => above.localName + trait);
    return anchors.flatMap(anchor => [...own.map(selector => `${anchor} ${selector}`), `${anchor} > ${steps}`]);
  });
  const sorts = [body.localName.includes('-') ? [body.localName] : [], own, anchored, generated.map(trait => body.localName + trait), [exact]];
  return [...new Set(sorts.flatMap(sort => sort.find(fits) ?? []))].slice(0, MAX_SELECTORS);
}

/** Whether each item of the thread is a prompt with its answer. @param {HTMLElement} item @param {HTMLElement} body */
function holdsPromptsToo(item, body) {
  return textNodes(item, NOT_ANSWER).some(node => !follows(node, body));
}

/** An element's attributes and classes, as selectors. @param {HTMLElement} el */
function traitsOf(el) {
  const data = el.getAttributeNames().filter(name => name.startsWith('data-') && !PASSING.test(name) && !/placeholder/.test(name));
  const tests = data.filter(name => /test|qa|cy$/.test(name));
  const names = [...tests, ...data.filter(name => !tests.includes(name)), 'name', 'role', 'type'].filter(name => {
    const value = el.getAttribute(name) ?? '';
    const isCounter = /\d/.test(value) && (PER_ITEM.test(name) || value.length > 1);
    return value.length <= 40 && !isCounter && !/\d/.test(name) && !/^(true|false)$/.test(value) && !(/-(id|key)$/.test(name) && !tests.includes(name));
  });
  const classes = [...el.classList].filter(name => !PASSING.test(name));
  /** @param {string[]} some */
  const dotted = some => some.slice(0, MAX_TRAITS).map(name => `.${CSS.escape(name)}`);
  return {
    lasting: [...names.slice(0, MAX_TRAITS).flatMap(name => attributeSelector(el, name)), ...dotted(classes.filter(name => !GENERATED.test(name)))],
    generated: dotted(classes.filter(name => GENERATED.test(name))),
  };
}

/** @param {HTMLElement} el @param {string} name */
function attributeSelector(el, name) {
  const value = el.getAttribute(name);
  if (value === null || /[\n\r]/.test(value)) return [];
  return [value ? `[${CSS.escape(name)}="${value.replace(/["\\]/g, '\\$&')}"]` : `[${CSS.escape(name)}]`];
}

/** Selectors for the element's ancestors, nearest first. @param {HTMLElement} el */
function anchorsOf(el) {
  return lineage(el.parentElement).slice(0, ANCHOR_DEPTH).flatMap(above => [
    ...(above.id && !GENERATED.test(above.id) ? [`#${CSS.escape(above.id)}`] : []),
    ...traitsOf(above).lasting.map(trait => above.localName + trait),
    ...(above.matches('div, span') ? [] : [above.localName]),
  ]);
}

/** The shortest path of positions that is unique. They count from the end, since a thread grows above. @param {HTMLElement} el */
function pathTo(el) {
  let path = '';
  for (const step of lineage(el)) {
    const kin = [...(step.parentElement?.children ?? [])].filter(sibling => sibling.localName === step.localName);
    path = `${CSS.escape(step.localName)}:nth-last-of-type(${kin.length - kin.indexOf(step)})${path && ` > ${path}`}`;
    // The composer anchors a button's path better than its own position does.
    if (step !== el && step.querySelector(EDITABLES)) {
      const anchored = path.replace(/:nth-last-of-type\(\d+\)/, ':has(textarea, [contenteditable])');
      if (all(anchored).length === 1) return anchored;
    }
  }
  return `body > ${path}`;
}
