// Runs in a chat site's own world, before its scripts. A hidden tab gets no animation frames, so a site that draws its
// answer in them would never show it. During a call, and only then, this runs the frames and keeps the tab unfrozen.

(() => {
  const INSTALLED = Symbol.for('shannon-chat-frames');
  if (INSTALLED in window) return;
  Object.defineProperty(window, INSTALLED, { value: true });

  const FRAME_MS = 16;
  /** Frames that were missed are made up for, up to this far back, so an animation keeps its pace on sparse ticks. */
  const CATCH_UP_MS = 1000;
  /** A call whose worker has gone ends by itself. */
  const AWAKE_MS = 60_000;

  const request = requestAnimationFrame.bind(window);
  const cancel = cancelAnimationFrame.bind(window);
  /** @type {Map<number, FrameRequestCallback>} */
  const waiting = new Map();
  /** @type {{channel: MessageChannel, ended: AbortController, timer?: number, isPosted?: boolean} | undefined} */
  let call;
  let lastFrame = 0;

  window.requestAnimationFrame = function requestAnimationFrame(callback) {
    if (typeof callback !== 'function') return request(callback);
    const id = request(time => {
      waiting.delete(id);
      callback(time);
    });
    waiting.set(id, callback);
    postFrame();
    return id;
  };

  window.cancelAnimationFrame = function cancelAnimationFrame(id) {
    waiting.delete(id);
    cancel(id);
  };

  addEventListener('shannon-chat-wake', () => {
    call ??= beginCall();
    clearTimeout(call.timer);
    call.timer = setTimeout(endCall, AWAKE_MS);
    postFrame();
  });
  addEventListener('shannon-chat-rest', endCall);

  /** @returns {NonNullable<typeof call>} */
  function beginCall() {
    const channel = new MessageChannel();
    channel.port1.onmessage = runFrame;
    const ended = new AbortController();
    const held = new Promise(release => ended.signal.addEventListener('abort', release));
    // Chrome does not freeze a page that holds a lock. An insecure or sandboxed page can have none.
    navigator.locks?.request('shannon-chat', { mode: 'shared' }, () => held).catch(() => {});
    return { channel, ended };
  }

  function endCall() {
    clearTimeout(call?.timer);
    call?.channel.port1.close();
    call?.ended.abort();
    call = undefined;
  }

  /** Messages are not throttled. A frame that is not due yet waits for the next tick, so this never spins. */
  function postFrame() {
    if (!call || call.isPosted || !document.hidden || waiting.size === 0 || performance.now() - lastFrame < FRAME_MS) return;
    call.isPosted = true;
    call.channel.port2.postMessage(null);
  }

  function runFrame() {
    const now = performance.now();
    lastFrame = Math.max(lastFrame + FRAME_MS, now - CATCH_UP_MS);
    for (const [id, callback] of [...waiting]) {
      // An earlier callback may have cancelled this one.
      if (!waiting.delete(id)) continue;
      cancel(id);
      try {
        callback(now);
      } catch (error) {
        reportError(error);
      }
    }
    if (call) call.isPosted = false;
    postFrame();
  }
})();
