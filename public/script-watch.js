// Runs ahead of each page script, in the scripts' own world, and notes what they throw. That world cannot send a
// message, so the worker comes to read the notes. `crates/assistant/src/script/launch.rs` is the other end.

if (!Object.hasOwn(globalThis, 'shannonScripts')) {
  const MAX_KEPT_EACH = 5;
  const MAX_MESSAGE_CHARS = 300;

  /** The file name that each script has in a stack trace, by its id. @type {Map<string, string>} */
  const files = new Map();
  /** @type {[string, {message: string, line: number, column: number}][]} */
  let thrown = [];
  /** The script that Chrome is about to compile. An error just then is its syntax error. */
  let expected = '';

  /** @param {unknown} error */
  const describe = error => {
    try {
      return String(error).slice(0, MAX_MESSAGE_CHARS);
    } catch {
      return typeof error;
    }
  };

  /** @param {any} error @param {string} owner "" when only the stack can tell. @param {string} [place] */
  const note = (error, owner, place = '') => {
    const frames = [...`${error?.stack}\n${place}`.matchAll(/(shannon-[\w-]*\.user\.js):(\d+):(\d+)/g)];
    const frame = frames.find(([, file]) => !owner || file === files.get(owner));
    const id = owner || ([...files].find(([, file]) => file === frame?.[1] || files.size === 1)?.[0] ?? '');
    // The code begins on the second line of its wrapper.
    const fault = { message: describe(error), line: frame ? Number(frame[2]) - 1 : 0, column: Number(frame?.[3] ?? 0) };
    const own = thrown.filter(([other]) => other === id);
    const isKnown = own.some(([, other]) => other.message === fault.message && other.line === fault.line);
    if (!isKnown && own.length < MAX_KEPT_EACH) thrown.push([id, fault]);
  };

  // Chrome tells a world only of its own errors, but the page can send it an event that looks like one.
  addEventListener('error', ({ isTrusted, error, message, filename, lineno, colno }) => {
    if (!isTrusted) return;
    note(error ?? message, expected, `${filename}:${lineno}:${colno}`);
    expected = '';
  });
  addEventListener('unhandledrejection', ({ isTrusted, reason }) => isTrusted && note(reason, ''));

  Object.defineProperty(globalThis, 'shannonScripts', {
    value: Object.freeze({
      /** @param {string} id @param {string} file */
      expect(id, file) {
        files.set(id, file);
        thrown = thrown.filter(([other]) => other !== id);
        expected = id;
      },
      /** @param {() => Promise<unknown>} script */
      run(script) {
        const id = expected;
        expected = '';
        script.call(globalThis).catch(error => {
          note(error, id);
          console.error(error);
        });
      },
      report: () => ({ ran: [...files.keys()], thrown }),
    }),
  });
}
