// Finds a prompt where the page shows it as the user's turn, which may be rendered as Markdown or cut short.

import { NOT_THREAD, gist, isShown, textNodes, wordsOf } from './dom.js';
import { everyMatch } from './parts.js';

/** This much of a prompt's gist is enough to know its start or its end by. */
export const ECHO_EDGE = 40;

/** @param {string} prompt */
export function gistsOf(prompt) {
  const rendered = prompt.replace(/^[ \t>]*(\d+[.)] |(```|~~~).*)/gm, '').replace(/\]\([^()\s]*\)/g, '');
  return [...new Set([gist(prompt), gist(rendered)])].filter(Boolean);
}

/** The turn's own echo, as opposed to an earlier one of the same words. @param {Turn} turn */
export function findEcho(turn) {
  // Holding on to it keeps a title or a quotation that comes later from taking its place.
  if (turn.echo?.whole && turn.echo.end.isConnected && isShown(/** @type {Element} */ (turn.echo.end.parentElement))) return turn.echo;
  const fresh = echoesOf(turn).slice(turn.before?.echoes ?? 0);
  const whole = fresh.filter(echo => echo.whole);
  turn.echo = (whole.length > 0 ? whole : fresh).at(turn.before ? 0 : -1);
  return turn.echo;
}

/** @param {Pick<Turn, 'prompt' | 'gists'> & {adapter?: Adapter}} turn @returns {Echo[]} In document order. */
export function echoesOf({ adapter, prompt, gists }) {
  if (!document.body) return [];
  const nodes = textNodes(document.body, `${NOT_THREAD}, button`);
  if (gists.length === 0) return nodes.filter(node => node.data.trim() === prompt.trim()).map(end => ({ end, whole: true }));

  let page = '';
  const starts = [];
  /** @type {Map<number, Text>} */
  const ends = new Map();
  for (const node of nodes) {
    const words = gist(node.data);
    if (!words) continue;
    starts.push(page.length);
    page += words;
    ends.set(page.length, node);
  }

  const answers = adapter ? everyMatch(adapter, 'answer') : [];
  const echoes = [];
  let reached = 0;
  for (const start of starts) {
    const span = start < reached ? undefined : echoSpan(page, start, gists, ends);
    const end = span && ends.get(span.end);
    if (!end) continue;
    // An answer may quote the prompt. One that is nothing else is a user's turn that the selector also matches.
    if (answers.some(answer => answer.contains(end) && gist(wordsOf(answer)).length > span.end - start)) continue;
    echoes.push({ end, whole: span.whole });
    reached = span.end;
  }
  return echoes;
}

/**
 * Where an echo that begins at `start` ends. It must end with a text node, or "Hi" would be found in "History".
 * @param {string} page @param {number} start @param {string[]} gists @param {Map<number, Text>} ends
 */
function echoSpan(page, start, gists, ends) {
  const exact = gists.find(words => page.startsWith(words, start) && ends.has(start + words.length));
  if (exact) return { end: start + exact.length, whole: true };
  for (const words of gists) {
    if (words.length <= ECHO_EDGE || !page.startsWith(words.slice(0, ECHO_EDGE), start)) continue;
    const tail = page.lastIndexOf(words.slice(-ECHO_EDGE), start + words.length * 1.1);
    if (tail > start && ends.has(tail + ECHO_EDGE)) return { end: tail + ECHO_EDGE, whole: false };
    let shared = ECHO_EDGE;
    while (shared < words.length && page[start + shared] === words[shared]) shared++;
    // What follows the cut may go on like the prompt for a letter or two, by chance.
    for (let end = start + shared; end >= start + Math.max(ECHO_EDGE, shared - 3); end--) {
      if (ends.has(end)) return { end, whole: false };
    }
  }
  return undefined;
}
