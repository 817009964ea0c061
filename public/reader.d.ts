// What `offscreen.js` and `reader-worker.js` are sent and answer. Bytes travel as base64.

type ReaderJob =
  | { kind: 'article'; html: string }
  | { kind: 'pdf'; data: string; limit: number }
  | { kind: 'script'; code: string }
  | { kind: 'image'; data: string; mimeType: string };

/** A fault is `encrypted`, `damaged`, `no_text`, `slow` or `failed`. */
type ReaderOutcome = { text: string } | { image: { mimeType: string; data: string } } | { syntax: ScriptFault | null } | { fault: string };

type ScriptFault = { message: string; line: number; column: number };

declare module '*/wasm/reader.js' {
  export default function init(): Promise<unknown>;
  export function article_text(html: string): string;
  export function pdf_text(bytes: Uint8Array, limit: number): string;
  export function syntax_error(code: string): ScriptFault | undefined;
}

// Chrome has these since version 140, and TypeScript's library for ES2024 does not.
interface Uint8Array<TArrayBuffer extends ArrayBufferLike> {
  toBase64(): string;
}

interface Uint8ArrayConstructor {
  fromBase64(text: string): Uint8Array<ArrayBuffer>;
}
