// Limits on text that is sent to the worker.

/** At most `limit` UTF-16 units, never ending in half a character. @param {string} text @param {number} limit */
export function cut(text, limit) {
  if (text.length <= limit) return text.toWellFormed();
  return text.slice(0, limit).replace(/[\ud800-\udbff]$/, '').toWellFormed();
}
