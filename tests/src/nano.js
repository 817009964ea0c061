// A `LanguageModel` for the worker that behaves as Chrome's does, and gets its replies and token counts from the
// test over a DevTools binding. `nano/mod.rs` is the other end.

globalThis.scriptedNano = (() => {
  const WINDOW = 9216;
  const IMAGE_TOKENS = 256;
  const AVAILABLE = ['available', 'readily'];
  const UNAVAILABLE = ['unavailable', 'no'];

  const config = { availability: 'available', languages: [], images: true };
  const counts = { created: 0, cloned: 0, live: 0 };
  const questions = new Map();
  const downloads = new Set();
  let lastId = 0;

  const tell = message => globalThis.tellTest(JSON.stringify(message));
  const failure = (name, message) => new DOMException(message, name);

  /** Sends the test a question. Giving up on a prompt is reported too. */
  function ask(message, signal) {
    signal?.throwIfAborted();
    const id = ++lastId;
    return new Promise((resolve, reject) => {
      questions.set(id, resolve);
      signal?.addEventListener('abort', () => {
        if (!questions.delete(id)) return;
        if (message.op === 'prompt') tell({ op: 'abort' });
        reject(signal.reason);
      });
      tell({ ...message, id });
    });
  }

  /** Any accepted form of input as a list of `{role, text, images}`. */
  function turnsOf(input) {
    const messages = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
    return messages.map(({ role, content }) => {
      if (!['system', 'user', 'assistant'].includes(role)) throw new TypeError(`Unknown role ${role}.`);
      const parts = typeof content === 'string' ? [{ type: 'text', value: content }] : content;
      const text = parts.filter(part => part.type === 'text').map(part => part.value).join('\n\n');
      return { role, text: text.toWellFormed(), images: parts.filter(part => part.type === 'image').length };
    });
  }

  const textOf = turns => turns.map(turn => turn.text).join('\n\n');
  const imagesIn = turns => turns.reduce((sum, turn) => sum + turn.images, 0);
  const wantsImages = options => (options.expectedInputs ?? []).some(input => input.type === 'image');

  async function measure(turns, { responseConstraint, omitResponseConstraintInput } = {}, signal) {
    if (omitResponseConstraintInput && !responseConstraint) throw new TypeError('There is no constraint to omit.');
    const schema = responseConstraint && !omitResponseConstraintInput ? JSON.stringify(responseConstraint) : '';
    return (await ask({ op: 'count', text: textOf(turns) + schema }, signal)) + imagesIn(turns) * IMAGE_TOKENS;
  }

  function supports(options) {
    const expected = [...(options.expectedInputs ?? []), ...(options.expectedOutputs ?? [])];
    const languages = expected.flatMap(kind => kind.languages ?? []);
    return languages.every(language => config.languages.includes(language)) && (config.images || !wantsImages(options));
  }

  class LanguageModel {
    contextWindow = WINDOW;
    contextUsage;
    #turns;
    #takesImages;
    #life = new AbortController();

    constructor(turns, usage, takesImages) {
      this.#turns = turns;
      this.contextUsage = usage;
      this.#takesImages = takesImages;
      counts.live++;
    }

    static async availability(options = {}) {
      return supports(options) ? config.availability : 'unavailable';
    }

    static async create(options = {}) {
      if (!supports(options)) throw failure('NotSupportedError', 'The requested options are not supported.');
      if (UNAVAILABLE.includes(config.availability)) throw failure('NotAllowedError', 'The model is not available.');
      const monitor = new EventTarget();
      options.monitor?.(monitor);
      const report = loaded => monitor.dispatchEvent(Object.assign(new Event('downloadprogress'), { loaded, total: 1 }));
      report(0);
      if (!AVAILABLE.includes(config.availability)) {
        config.availability = 'downloading';
        await new Promise((resolve, reject) => downloads.add({ report, resolve, reject }));
      }
      report(1);
      const turns = turnsOf(options.initialPrompts ?? []);
      const usage = await measure(turns, {}, options.signal);
      if (usage > WINDOW) throw failure('QuotaExceededError', 'The initial prompts are too large.');
      counts.created++;
      return new LanguageModel(turns, usage, wantsImages(options));
    }

    async clone(options = {}) {
      this.#signal(options).throwIfAborted();
      counts.cloned++;
      return new LanguageModel([...this.#turns], this.contextUsage, this.#takesImages);
    }

    destroy() {
      if (this.#life.signal.aborted) return;
      counts.live--;
      this.#life.abort(failure('AbortError', 'The model has been destroyed.'));
    }

    async measureContextUsage(input, options = {}) {
      return measure(this.#accept(input), options, this.#signal(options));
    }

    async prompt(input, options = {}) {
      return (await this.#generate(input, options)).join('');
    }

    promptStreaming(input, options = {}) {
      const reply = this.#generate(input, options);
      return new ReadableStream({
        async pull(stream) {
          const chunks = await reply;
          // Each chunk comes in a task of its own, as it does from the model's process.
          await new Promise(resolve => setTimeout(resolve));
          options.signal?.throwIfAborted();
          if (chunks.length > 0) stream.enqueue(chunks.shift());
          else stream.close();
        },
      });
    }

    async #generate(input, options) {
      const signal = this.#signal(options);
      const added = this.#accept(input);
      const cost = await measure(added, options, signal);
      if (this.contextUsage + cost > WINDOW) throw failure('QuotaExceededError', 'The input is too large.');
      const turns = [...this.#turns, ...added];
      const request = {
        op: 'prompt',
        system: textOf(turns.filter(turn => turn.role === 'system')),
        prompt: textOf(turns.filter(turn => turn.role !== 'system')),
        schema: options.responseConstraint,
        images: imagesIn(turns),
      };
      const { chunks, tokens, error } = await ask(request, signal);
      if (error) throw failure(error.name, error.message);
      this.#turns = [...turns, { role: 'assistant', text: chunks.join(''), images: 0 }];
      this.contextUsage += cost + tokens;
      return chunks;
    }

    #accept(input) {
      const turns = turnsOf(input);
      if (imagesIn(turns) > 0 && !this.#takesImages) throw failure('NotSupportedError', 'Images were not expected.');
      return turns;
    }

    #signal({ signal }) {
      if (this.#life.signal.aborted) throw failure('InvalidStateError', 'The model has been destroyed.');
      return AbortSignal.any(signal ? [signal, this.#life.signal] : [this.#life.signal]);
    }
  }

  Object.defineProperty(globalThis, 'LanguageModel', { value: LanguageModel, configurable: true, writable: true });

  function endDownloads(availability, end) {
    config.availability = availability;
    downloads.forEach(end);
    downloads.clear();
  }

  return {
    config,
    counts,
    downloads,
    answer(id, value) {
      questions.get(id)?.(value);
      questions.delete(id);
    },
    progress(share) {
      if (share < 1) downloads.forEach(download => download.report(share));
      else endDownloads('available', download => download.resolve());
    },
    failDownload() {
      endDownloads('downloadable', download => download.reject(failure('NetworkError', 'The download failed.')));
    },
  };
})();
