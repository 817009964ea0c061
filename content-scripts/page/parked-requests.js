// Runs in the page's own world while the debugger is on. Chrome sends a paused request when the debugger detaches, so one
// that waits for the user is failed instead. This script hides that failure from the page, and sends the request again
// if it is allowed. It decides nothing: the debugger pauses that request too. `src/parking.js` sends the two events.
(() => {
  // A page's own globals may have these names.
  const { ArrayBuffer, Event, FormData, Headers, Map, ProgressEvent, Promise, ReadableStream, Request, Set, URL, URLSearchParams, performance } = window;
  const needed = [Event, FormData, Headers, Map, ProgressEvent, Promise, ReadableStream, Request, Set, URL?.parse, URLSearchParams];
  if (needed.some(it => typeof it !== 'function') || !dispatchEvent(new Event('shannon-can-park', { cancelable: true }))) return;
  addEventListener('shannon-can-park', event => event.preventDefault());

  /** A failure that comes later than this after the worker announced one is the network's. */
  const FAILURE_MS = 2000;
  const XHR_EVENTS = ['readystatechange', 'abort', 'error', 'loadstart', 'loadend'];

  /** @typedef {{id: string, key: string, at: number, isClaimed: boolean, verdict: Promise<boolean>, decide: (send: boolean) => void}} Ticket */
  /** @type {Map<string, Ticket>} */
  const tickets = new Map();
  /** The calls of `fetch` and `send` that are under way. @type {Set<{key: string}>} */
  const calls = new Set();
  /** The key of the latest navigation, whose failure the page never sees. */
  let navigationKey = '';

  /** @param {unknown} url */
  const absolute = url => URL.parse(String(url), document.baseURI)?.href ?? '';
  /** The address as the page wrote it, which its own wrappers expect, unless that now means another. @param {unknown} written @param {string} url */
  const sameAddress = (written, url) => (absolute(written) === url ? written : url);
  /** @param {unknown} method @param {string} url */
  const keyOf = (method, url) => `${String(method).toUpperCase()} ${url.split('#')[0]}`;

  /** Takes the ticket that explains a failure. Of equal requests, only the failure shows which was held. @param {string} key */
  function claim(key) {
    const ticket = [...tickets.values()].find(it => it.key === key && !it.isClaimed && performance.now() < it.at + FAILURE_MS);
    if (ticket) ticket.isClaimed = true;
    return ticket;
  }

  addEventListener('shannon-park', event => {
    const { id, method, url, isNavigation, form } = JSON.parse(/** @type {CustomEvent} */ (event).detail);
    const key = keyOf(method, url);
    const canResend = isNavigation ? key === navigationKey && (method === 'GET' || isUtf8(form)) : [...calls].some(call => call.key === key);
    if (!canResend) return;
    /** @type {Ticket['decide']} */
    let decide = () => {};
    const verdict = new Promise(resolve => (decide = resolve));
    tickets.set(id, { id, key, at: performance.now(), isClaimed: isNavigation, verdict, decide });
    if (isNavigation) verdict.then(send => send && (method === 'GET' ? location.assign(url) : post(url, form)));
    event.preventDefault();
  });

  addEventListener('shannon-unpark', event => {
    const { id, send } = JSON.parse(/** @type {CustomEvent} */ (event).detail);
    const ticket = tickets.get(id);
    if (!ticket) return;
    ticket.decide(send);
    if (ticket.isClaimed) tickets.delete(id);
    if (ticket.isClaimed || performance.now() < ticket.at + FAILURE_MS) event.preventDefault();
  });

  /** Puts `apply` between the page and a function. @param {any} owner @param {string} name @param {(target: Function, self: any, args: any[]) => unknown} apply */
  function wrap(owner, name, apply) {
    owner[name] = new Proxy(owner[name], { apply });
  }

  /** A body that the page's later changes to its own do not reach. @param {any} body */
  function copyOf(body) {
    if (body instanceof URLSearchParams) return new URLSearchParams(body);
    if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return structuredClone(body);
    if (!(body instanceof FormData)) return body;
    const copy = new FormData();
    for (const [name, value] of body) copy.append(name, value);
    return copy;
  }

  /** How to make a call of `fetch` again, or null. A stream goes only once, and a keepalive outlives this document. @param {any[]} args */
  function repeatOf([input, init]) {
    const request = input instanceof Request ? input : undefined;
    if ((init && init.constructor !== Object) || init?.body instanceof ReadableStream || (init?.keepalive ?? request?.keepalive)) return null;
    try {
      const url = absolute(request?.url ?? input);
      const own = init && { ...init, body: copyOf(init.body), headers: init.headers?.constructor === Object ? { ...init.headers } : init.headers && new Headers(init.headers) };
      const copy = request?.clone();
      return { key: keyOf(init?.method ?? request?.method ?? 'GET', url), args: () => [copy ?? sameAddress(input, url), own], signal: init?.signal ?? request?.signal };
    } catch {
      // `fetch` itself rejects such arguments.
      return null;
    }
  }

  wrap(window, 'fetch', (target, self, args) => {
    const call = repeatOf(args);
    const sent = Reflect.apply(target, self, args);
    if (!call || typeof sent?.finally !== 'function') return sent;
    calls.add(call);
    return sent.finally(() => calls.delete(call)).catch(async (/** @type {unknown} */ error) => {
      const ticket = call.signal?.aborted ? undefined : claim(call.key);
      if (!ticket) throw error;
      call.signal?.addEventListener('abort', () => tickets.delete(ticket.id) && ticket.decide(false));
      if (await ticket.verdict) return Reflect.apply(target, self, call.args());
      throw call.signal?.aborted ? call.signal.reason : error;
    });
  });

  /** @typedef {{key: string, opened: () => any[], headers: any[][], sent?: any[], ticket?: Ticket}} Exchange */
  /** The requests whose failure can be hidden. @type {WeakMap<XMLHttpRequest, Exchange | null>} */
  const exchanges = new WeakMap();
  const { open, send, setRequestHeader } = XMLHttpRequest.prototype;
  /** Headers that an inner wrapper adds are not recorded, because it will add them again. */
  let isInside = false;
  /** @param {() => unknown} work */
  function inside(work) {
    isInside = true;
    try {
      return work();
    } finally {
      isInside = false;
    }
  }

  /** @param {XMLHttpRequest} xhr @param {Event} event */
  function hideFailure(xhr, event) {
    const exchange = exchanges.get(xhr);
    if (!exchange) return;
    if (event.type === 'readystatechange' && xhr.readyState === xhr.DONE && calls.delete(exchange) && xhr.status === 0) {
      exchange.ticket = claim(exchange.key);
    }
    if (!exchange.ticket) return;
    event.stopImmediatePropagation();
    // The verdict may be there already, so it waits for the failure's last event.
    if (event.type === 'loadend') exchange.ticket.verdict.then(isAllowed => exchanges.get(xhr) === exchange && conclude(xhr, exchange, isAllowed));
  }

  /** @param {XMLHttpRequest} xhr @param {Exchange} exchange @param {boolean} isAllowed */
  function conclude(xhr, exchange, isAllowed) {
    if (isAllowed) {
      inside(() => {
        Reflect.apply(open, xhr, exchange.opened());
        for (const header of exchange.headers) Reflect.apply(setRequestHeader, xhr, header);
        Reflect.apply(send, xhr, exchange.sent ?? []);
      });
    }
    exchanges.set(xhr, null);
    if (!isAllowed) showAbort(xhr);
  }

  /** @param {XMLHttpRequest} xhr */
  function showAbort(xhr) {
    for (const type of ['readystatechange', 'abort', 'loadend']) xhr.dispatchEvent(new ProgressEvent(type));
  }

  /** Forgets a request that the page has given up, and gives whether it was parked. @param {XMLHttpRequest} xhr */
  function abandon(xhr) {
    const exchange = exchanges.get(xhr);
    if (!exchange) return false;
    calls.delete(exchange);
    exchanges.set(xhr, null);
    return exchange.ticket !== undefined && tickets.delete(exchange.ticket.id);
  }

  // Listeners run in the order in which they were added, so these must come before the page's.
  window.XMLHttpRequest = new Proxy(XMLHttpRequest, {
    construct(target, args, subclass) {
      const xhr = Reflect.construct(target, args, subclass);
      exchanges.set(xhr, null);
      for (const type of XHR_EVENTS) xhr.addEventListener(type, (/** @type {Event} */ event) => hideFailure(xhr, event));
      return xhr;
    },
  });
  // An upload's events cannot be hidden: a listener of ours would make the request need a CORS preflight.
  const upload = { ...Object.getOwnPropertyDescriptor(XMLHttpRequest.prototype, 'upload') };
  if (upload.get) {
    wrap(upload, 'get', (target, xhr, args) => {
      abandon(xhr);
      exchanges.delete(xhr);
      return Reflect.apply(target, xhr, args);
    });
    Object.defineProperty(XMLHttpRequest.prototype, 'upload', upload);
  }
  wrap(XMLHttpRequest.prototype, 'open', (target, xhr, args) => {
    abandon(xhr);
    const [method, url, isAsync, ...credentials] = [args[0], absolute(args[1]), args.length < 3 || args[2], ...args.slice(3)];
    if (exchanges.has(xhr) && isAsync) exchanges.set(xhr, { key: keyOf(method, url), opened: () => [method, sameAddress(args[1], url), true, ...credentials], headers: [] });
    return inside(() => Reflect.apply(target, xhr, args));
  });
  wrap(XMLHttpRequest.prototype, 'setRequestHeader', (target, xhr, args) => {
    if (!isInside) exchanges.get(xhr)?.headers.push(args);
    return Reflect.apply(target, xhr, args);
  });
  wrap(XMLHttpRequest.prototype, 'send', (target, xhr, args) => {
    const exchange = exchanges.get(xhr);
    if (exchange) calls.add(Object.assign(exchange, { sent: args.map(copyOf) }));
    return inside(() => Reflect.apply(target, xhr, args));
  });
  wrap(XMLHttpRequest.prototype, 'abort', (target, xhr, args) => {
    if (abandon(xhr)) showAbort(xhr);
    return Reflect.apply(target, xhr, args);
  });

  /** @type {EventTarget | undefined} */ (Reflect.get(window, 'navigation'))?.addEventListener?.('navigate', event => {
    const { destination, formData } = /** @type {Event & {destination: {url: string}, formData: FormData | null}} */ (event);
    navigationKey = keyOf(formData ? 'POST' : 'GET', destination.url);
  });

  /** @param {string | null} form */
  function isUtf8(form) {
    try {
      return form !== null && typeof decodeURIComponent(form) === 'string';
    } catch {
      return false;
    }
  }

  /** Submits the fields that the debugger saw, since the page's form may have changed. @param {string} action @param {string} fields */
  function post(action, fields) {
    const form = Object.assign(document.createElement('form'), { method: 'post', action, target: '_self', acceptCharset: 'utf-8', hidden: true });
    form.addEventListener('formdata', event => {
      event.stopPropagation();
      for (const [name, value] of new URLSearchParams(fields)) event.formData.append(name, value);
    });
    document.documentElement.append(form);
    form.submit();
  }
})();
