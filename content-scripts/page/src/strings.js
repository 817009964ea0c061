// Cleans, cuts and compares the text that goes into replies.

import { cut } from '../../shared/strings.js';

/** Collapses white space and drops invisible and private-use characters. @param {string} text */
export function tidy(text) {
  // Most text is printable ASCII with single spaces.
  if (!/[^ -~]| {2}/.test(text)) return text.trim();
  return text
    .replace(/[\u00ad\u200b\u2060\ufeff\u202a-\u202e\u2066-\u2069\ue000-\uf8ff\u{e0000}-\u{e007f}]/gu, '')
    // A lone space is left as it is, which is much quicker than replacing it with itself.
    .replace(/\s{2,}|[^\S ]/g, ' ')
    .trim();
}

/** Whether text has a letter or a digit, in any script. @param {string} text */
export function hasWords(text) {
  // The class of all letters is slow to compile, and most text is settled without it.
  return /[A-Za-z\d]/.test(text) || (/[^ -~]/.test(text) && /[\p{L}\p{N}]/u.test(text));
}

/** Text without differences of case, spacing, width or accents. @param {string} text */
export function fold(text) {
  return text.normalize('NFKD').replace(/[\u0300-\u036f\s]/g, '').toLowerCase();
}

/** Spaces out an identifier such as `cardNumber` or `icon-trash`. @param {string} text */
export function identifierWords(text) {
  return text.replace(/([a-z])([A-Z])/g, '$1 $2').replace(/[-_.[\]]+/g, ' ').toLowerCase();
}

/** Splits text into parts of about `size`, at sentence ends where there are any. @param {string} text @param {number} size */
export function splitSentences(text, size) {
  const parts = [];
  let start = 0;
  while (text.length - start > size * 1.25) {
    const head = cut(text.slice(start, start + size + 1), size);
    const sentences = /^.*(?:[.!?]["')\]”]? |[。！？])/s.exec(head)?.[0].length ?? 0;
    const words = head.lastIndexOf(' ') + 1;
    const length = [sentences, words].find(end => end > size / 3) ?? head.length;
    parts.push(head.slice(0, length).trim());
    start += length;
  }
  parts.push(text.slice(start).trim().toWellFormed());
  return parts;
}

/**
 * Picks by exact text, then ignoring case and spacing, then by a partial match that only one candidate has.
 * @template {{name: string}} T
 * @param {T[]} candidates
 * @param {string} wanted
 * @returns {{match: T, whole: boolean} | null}
 */
export function bestMatch(candidates, wanted) {
  const folded = fold(wanted);
  const whole = candidates.find(({ name }) => name === wanted) ?? candidates.find(({ name }) => fold(name) === folded);
  if (whole) return { match: whole, whole: true };
  const partial = folded ? candidates.filter(({ name }) => fold(name).includes(folded)) : [];
  const leading = partial.filter(({ name }) => fold(name).startsWith(folded));
  const only = [partial, leading].find(list => list.length === 1);
  return only ? { match: only[0], whole: false } : null;
}

/** Drops the fields that are empty, false or zero. @template {object} T @param {T} fields @returns {T} */
export function compact(fields) {
  const kept = /** @type {T} */ ({});
  for (const key in fields) {
    const value = fields[key];
    if (value && !(Array.isArray(value) && value.length === 0)) kept[key] = value;
  }
  return kept;
}
