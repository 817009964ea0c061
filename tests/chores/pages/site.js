// The records of the page's site, and the calls that change them.

let records = JSON.parse(document.getElementById('state')?.textContent ?? '{}');

/** The records of one kind, each with its name as `id`. */
export function all(kind) {
  return Object.entries(records)
    .filter(([id]) => id.startsWith(`${kind}/`))
    .map(([id, fields]) => ({ id, ...fields }));
}

export async function post(path, fields = {}) {
  const response = await fetch(path, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify(fields),
  });
  records = await response.json();
}

export const $ = (selector) => document.querySelector(selector);
