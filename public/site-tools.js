// Lists and calls the functions that a page offers to agents. `background/src/driver/tools.rs` reads the answers.

/** @typedef {{name: string, args: string}} Call The arguments are JSON text, as Chrome would reorder an object. */
/** @typedef {{name: string, description?: string, inputSchema?: unknown, source?: Window, window?: Window}} WebTool */
/** @typedef {{getTools(): Promise<WebTool[]>, executeTool(tool: WebTool, input: unknown): Promise<unknown>}} WebMcp */

/** Enough to show that a text is over the worker's limit, without copying all of it there. */
const MAX_CHARS = 9 * 1024 * 1024;

/**
 * Gives the document's tools as JSON, or with `call`, what came of it.
 * @param {number} tabId @param {string} documentId @param {Call | null} call
 */
export async function reachTools(tabId, documentId, call) {
  // Given the id of a document that is kept for going back, Chrome runs the script in the one that replaced it.
  const frame = await chrome.webNavigation.getFrame({ documentId }).catch(() => null);
  if (frame?.documentLifecycle !== 'active') return JSON.stringify({ missing: true });
  const running = chrome.scripting.executeScript({
    target: { tabId, documentIds: [documentId] },
    world: 'MAIN',
    injectImmediately: true,
    func: inPage,
    args: [new URL(frame.url).origin, call ?? false],
  });
  // Such a document is frozen, so a function that it was running would never answer.
  /** @type {PromiseWithResolvers<Awaited<typeof running>>} */
  const left = Promise.withResolvers();
  /** @param {{tabId: number, frameId: number, documentId?: string}} now */
  const onCommitted = now => {
    if (now.tabId === tabId && now.frameId === 0 && now.documentId !== documentId) left.resolve([]);
  };
  chrome.webNavigation.onCommitted.addListener(onCommitted);
  try {
    const [answer] = await Promise.race([running, left.promise]);
    if (typeof answer?.result !== 'string' || answer.documentId !== documentId) throw new Error('the page was left');
    return answer.result.slice(0, MAX_CHARS);
  } finally {
    chrome.webNavigation.onCommitted.removeListener(onCommitted);
  }
}

/**
 * Chrome copies this function's text into the page, so it can use nothing else of this file.
 * @param {string} origin @param {Call | false} call
 */
async function inPage(origin, call) {
  if (location.origin !== origin) return null;
  // A descriptor's value is there only for an own property, and reading it runs no getter.
  /** @type {(object: object, name: string) => any} */
  const own = (object, name) => Object.getOwnPropertyDescriptor(object, name)?.value;
  /** @param {unknown} value */
  const json = value => JSON.stringify(value, (_, part) => (typeof part === 'string' ? part.toWellFormed() : part));

  const published = Object(own(window, 'vuserMcp'));
  const names = Object.keys(published).filter(name => typeof own(published, name) === 'function');
  const context = /** @type {{modelContext?: WebMcp}} */ (/** @type {unknown} */ (document)).modelContext;
  const registered = async () => {
    try {
      // A frame's tools are left out, as the rules that were checked are those of this document's site.
      return ((await context?.getTools()) ?? []).filter(tool => (tool.source ?? tool.window ?? window) === window);
    } catch {
      return [];
    }
  };

  if (!call) {
    const functions = names.map(name => {
      const source = Function.prototype.toString.call(own(published, name)).slice(0, 300);
      const [, listed, single] = /^[^(=]*\(([^)]*)\)|^(?:async\s+)?([\w$]+)\s*=>/.exec(source) ?? [];
      const said = own(own(published, name), 'description');
      const takes = `Takes (${(listed ?? single ?? '').replace(/\s+/g, ' ').trim()}).`;
      return { name, description: typeof said === 'string' ? `${takes} ${said}` : takes };
    });
    const tools = (await registered()).map(({ name, description, inputSchema }) => {
      return { name, description, inputSchema };
    });
    return json([...functions, ...tools]);
  }

  try {
    const args = JSON.parse(call.args);
    const list = Array.isArray(args) ? args : args === null ? [] : [args];
    if (names.includes(call.name)) {
      return json({ result: (await Reflect.apply(own(published, call.name), published, list)) ?? null });
    }
    const tool = (await registered()).find(({ name }) => name === call.name);
    if (!context || !tool) return json({ missing: true });
    const result = (await context.executeTool(tool, list[0] ?? {})) ?? null;
    try {
      // WebMCP turns an object into JSON text, and leaves a string as it is.
      return json({ result: typeof result === 'string' && /^[[{]/.test(result) ? JSON.parse(result) : result });
    } catch {
      return json({ result });
    }
  } catch (thrown) {
    return json({ thrown: String(Object(thrown).message ?? thrown) });
  }
}
