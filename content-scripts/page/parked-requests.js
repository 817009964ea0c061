// Runs in the page's own world while the debugger is on. Chrome sends a paused request when the debugger detaches, so one
// that waits for the user is failed instead. This script hides that failure from the page, and sends the request again
// if it is allowed. It decides nothing: the debugger pauses that request too. `src/parking.js` sends the two events.
(() => {
  if (!dispatchEvent(new Event('shannon-can-park', { cancelable: true }))) return;
  addEventListener('shannon-can-park', event => event.preventDefault());

  /** A failure that comes later than this after the worker announced one is the network's. */
  const FAILURE_MS = 2000;
  const MAX_UNAWAITED = 8;
  const XHR_EVENTS = ['readystatechange', 'error', 'loadstart', 'loadend'];

  /** @typedef {{id: string, key: string, at: number, isClaimed: boolean, verdict: PromiseWithResolvers<boolean>}} Ticket */
  /** @type {Set<Ticket>} */
  const tickets = new Set();
  /** The calls of `fetch` and `send` that are under way. @type {Set<{key: string}>} */
  const calls = new Set();
  /** The latest navigations and beacons, whose failure the page never sees. @type {{key: string, needsForm?: boolean, resend: (form: string) => unknown}[]} */
  const unawaited = [];

  /** @param {unknown} method @param {unknown} url */
  const keyOf = (method, url) => `${String(method).toUpperCase()} ${URL.parse(String(url), document.baseURI)?.href.split('#')[0]}`;

  /** Takes the ticket that explains a failure. Of equal requests, only the failure shows which was held. @param {string} key */
  function claim(key) {
    const ticket = [...tickets].find(it => it.key === key && !it.isClaimed && performance.now() < it.at + FAILURE_MS);
    if (ticket) ticket.isClaimed = true;
    return ticket;
  }

  addEventListener('shannon-park', event => {
    const { id, method, url, form } = JSON.parse(/** @type {CustomEvent} */ (event).detail);
    const key = keyOf(method, url);
    const isCall = [...calls].some(call => call.key === key);
    const at = isCall ? -1 : unawaited.findLastIndex(request => request.key === key && (!request.needsForm || form !== null));
    if (!isCall && at < 0) return;
    /** @type {Ticket} */
    const ticket = { id, key, at: performance.now(), isClaimed: !isCall, verdict: Promise.withResolvers() };
    tickets.add(ticket);
    for (const { resend } of isCall ? [] : unawaited.splice(at, 1)) ticket.verdict.promise.then(send => send && resend(form));
    event.preventDefault();
  });

  addEventListener('shannon-unpark', event => {
    const { id, send } = JSON.parse(/** @type {CustomEvent} */ (event).detail);
    const ticket = [...tickets].find(it => it.id === id);
    if (!ticket) return;
    ticket.verdict.resolve(send);
    if (ticket.isClaimed) tickets.delete(ticket);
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

  wrap(window, 'fetch', (target, self, args) => {
    const [input, init] = args;
    const request = input instanceof Request ? input : undefined;
    // A stream can be sent only once.
    if (init?.body instanceof ReadableStream || request?.bodyUsed || request?.body?.locked) return Reflect.apply(target, self, args);
    const call = { key: keyOf(init?.method ?? request?.method ?? 'GET', request?.url ?? input) };
    const again = [request?.clone() ?? input, init?.constructor === Object ? { ...init, body: copyOf(init.body) } : init];
    /** @type {AbortSignal | undefined} */
    const signal = init?.signal ?? request?.signal;
    const sent = Promise.resolve(Reflect.apply(target, self, args));
    calls.add(call);
    return sent.finally(() => calls.delete(call)).catch(async error => {
      const ticket = signal?.aborted ? undefined : claim(call.key);
      if (!ticket) throw error;
      signal?.addEventListener('abort', () => tickets.delete(ticket) && ticket.verdict.resolve(false));
      if (await ticket.verdict.promise) return Reflect.apply(target, self, again);
      throw signal?.aborted ? signal.reason : error;
    });
  });

  /** @typedef {{key: string, opened: any[], headers: any[][], sent?: any[], ticket?: Ticket}} Exchange */
  /** @type {WeakMap<XMLHttpRequest, Exchange | null>} */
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
    if (event.type === 'loadend') exchange.ticket.verdict.promise.then(isAllowed => exchanges.get(xhr) === exchange && conclude(xhr, exchange, isAllowed));
  }

  /** @param {XMLHttpRequest} xhr @param {Exchange} exchange @param {boolean} isAllowed */
  function conclude(xhr, exchange, isAllowed) {
    if (isAllowed) {
      inside(() => {
        Reflect.apply(open, xhr, exchange.opened);
        for (const header of exchange.headers) Reflect.apply(setRequestHeader, xhr, header);
        Reflect.apply(send, xhr, exchange.sent ?? []);
      });
    }
    exchanges.set(xhr, null);
    for (const type of isAllowed ? [] : ['readystatechange', 'error', 'loadend']) xhr.dispatchEvent(new ProgressEvent(type));
  }

  /** Forgets a request that the page has given up. @param {XMLHttpRequest} xhr */
  function abandon(xhr) {
    const exchange = exchanges.get(xhr);
    if (!exchange) return false;
    calls.delete(exchange);
    exchanges.set(xhr, null);
    return exchange.ticket !== undefined && tickets.delete(exchange.ticket);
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
  wrap(XMLHttpRequest.prototype, 'open', (target, xhr, args) => {
    abandon(xhr);
    const isAsync = args.length < 3 || args[2];
    if (exchanges.has(xhr) && isAsync) exchanges.set(xhr, { key: keyOf(args[0], args[1]), opened: args, headers: [] });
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
    for (const type of abandon(xhr) ? ['readystatechange', 'abort', 'loadend'] : []) xhr.dispatchEvent(new ProgressEvent(type));
    return Reflect.apply(target, xhr, args);
  });

  /** @param {typeof unawaited[number]} request */
  function noteUnawaited(request) {
    if (unawaited.push(request) > MAX_UNAWAITED) unawaited.shift();
  }

  wrap(Navigator.prototype, 'sendBeacon', (target, self, args) => {
    const again = args.map(copyOf);
    noteUnawaited({ key: keyOf('POST', args[0]), resend: () => Reflect.apply(target, self, again) });
    return Reflect.apply(target, self, args);
  });

  /** @type {EventTarget | undefined} */ (Reflect.get(window, 'navigation'))?.addEventListener('navigate', event => {
    const { destination: { url }, formData } = /** @type {Event & {destination: {url: string}, formData: FormData | null}} */ (event);
    if (!formData) noteUnawaited({ key: keyOf('GET', url), resend: () => location.assign(url) });
    else if (document.characterSet === 'UTF-8') noteUnawaited({ key: keyOf('POST', url), needsForm: true, resend: form => post(url, form) });
  });

  /** Submits the fields that the debugger saw, since the page's form may have changed. @param {string} action @param {string} fields */
  function post(action, fields) {
    const form = Object.assign(document.createElement('form'), { method: 'post', action, target: '_self', hidden: true });
    form.addEventListener('formdata', event => {
      event.stopPropagation();
      for (const [name, value] of new URLSearchParams(fields)) event.formData.append(name, value);
    });
    document.documentElement.append(form);
    form.submit();
  }
})();
