// What the back end says about this visit, and the calls that the page makes to it.

/** @typedef {"done" | "stopped" | "failed" | "signed-out"} End */
/** @typedef {{ prompt: string, text: string, end: End | null }} Turn */

/** @type {{ variants: string[], draft: string, turns: Turn[] }} */
export const session = await (await fetch("/api/session")).json();

/** @param {string} variant */
export const has = (variant) => session.variants.includes(variant);

/**
 * @param {string} path
 * @param {object} body
 */
export const post = (path, body = {}) => fetch(path, { method: "POST", body: JSON.stringify(body) });

/**
 * A chat's last answer from its beginning, piece by piece.
 * @param {string} chat
 * @returns {AsyncGenerator<{ text: string, end: End | null }>}
 */
export async function* pieces(chat) {
  const response = await fetch(`/api/answer?chat=${chat}`);
  // The visitor was signed out before the page asked for the answer.
  if (!response.ok) return yield { text: "", end: "signed-out" };
  let unfinished = "";
  for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
    const lines = (unfinished + chunk).split("\n");
    unfinished = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
