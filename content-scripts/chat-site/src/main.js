// Answers the service worker's requests. `content-scripts/chat-site/types.d.ts` describes each of them.

/** @type {Handlers} */
const HANDLERS = {
  cancel_point: cancelPointOp,
  fill: fillOp,
  point: pointOp,
  probe: probeOp,
  recall: recallOp,
  release: releaseOp,
  send: sendOp,
  stop: stopOp,
  tick: () => ({}),
  watch: watchOp,
};

class Refusal extends Error {
  /** @param {ErrorKind} kind */
  constructor(kind, detail = '') {
    super(detail);
    this.kind = kind;
  }
}

chrome.runtime.onConnect.addListener(port => {
  if (port.name !== 'shannon-chat') return;
  const connection = new AbortController();
  port.onDisconnect.addListener(() => connection.abort());
  port.onMessage.addListener(async (/** @type {ChatRequest} */ request) => {
    const replying = replyTo(request);
    // Nobody would hear of the click, so the page goes back to the user.
    if (request?.op === 'point') endPointingWith(connection.signal);
    const reply = await replying;
    if (!connection.signal.aborted) port.postMessage(reply);
  });
});

announce();
addEventListener('pageshow', event => event.persisted && announce());

function announce() {
  // No answer is needed, and there may be no listener yet.
  chrome.runtime.sendMessage({ type: 'chat_tab' }).catch(() => {});
}

/** @param {ChatRequest} request @returns {Promise<ChatReply>} */
async function replyTo(request) {
  try {
    if (!Object.hasOwn(HANDLERS, request?.op)) throw new Refusal('failed', 'unknown operation');
    stayAwake();
    return { id: request.id, ok: await HANDLERS[request.op](/** @type {never} */ (request)) };
  } catch (error) {
    const kind = error instanceof Refusal ? error.kind : 'failed';
    const detail = cut(error instanceof Error ? error.message : String(error), MAX_NOTICE_CHARS);
    return { id: request?.id, error: detail ? { kind, detail } : { kind } };
  }
}
