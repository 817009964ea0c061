// What `offscreen.js` and `reader-worker.js` are sent and answer. Bytes travel as base64.

type ReaderJob =
  | { kind: 'article'; html: string }
  | { kind: 'file'; data: string; limit: number }
  | { kind: 'rows' | 'text'; data: string }
  | { kind: 'script'; code: string }
  | { kind: 'image'; data: string; mimeType: string };

/** A fault is the name of a `protocol::FileFault`. */
type ReaderOutcome = { text: string } | { file: unknown } | { image: { mimeType: string; data: string } } | { syntax: ScriptFault | null } | { fault: string };

type ScriptFault = { message: string; line: number; column: number };

declare module '*/wasm/reader.js' {
  export default function init(): Promise<unknown>;
  export function article_text(html: string): string;
  export function file_text(bytes: Uint8Array, limit: number): string;
  export function rows_text(bytes: Uint8Array): string;
  export function plain_text(bytes: Uint8Array): string;
  export function syntax_error(code: string): ScriptFault | undefined;
}

// Chrome has these since version 140, and TypeScript's library for ES2024 does not.
interface Uint8Array<TArrayBuffer extends ArrayBufferLike> {
  toBase64(): string;
}

interface Uint8ArrayConstructor {
  fromBase64(text: string): Uint8Array<ArrayBuffer>;
}
