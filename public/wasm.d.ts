// What the build generates under `dist/wasm/`.

declare module '*/wasm/background.js' {
  export default function init(): Promise<unknown>;
  export function dispatch(event: object): void;
}

declare module '*/wasm/panel.js' {
  export default function init(): Promise<unknown>;
}

declare module '*/wasm/typeset.js' {
  export default function init(): Promise<unknown>;
  export function highlight(source: string, language: string): string[];
  export function formula(source: string, isDisplay: boolean): string[];
}
