// Answers the service worker's requests. `content-scripts/chat-site/types.d.ts` describes each of them.

import { OperationError } from '../../shared/errors.js';
import { cut } from '../../shared/strings.js';
import { cancelPointOp, endPointingWith, pointOp } from './picker.js';
import { MAX_NOTICE_CHARS, probeOp } from './site-state.js';
import { fillOp, recallOp, sendOp, stopOp, watchOp } from './turns.js';
import { releaseOp, stayAwake } from './waits.js';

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

chrome.runtime.onConnect.addListener(port => {
  if (port.name !== 'shannon-chat') return;
  const connection = new AbortController();
  port.onDisconnect.addListener(() => connection.abort());
  port.onMessage.addListener(async (/** @type {ChatRequest} */ request) => {
    const replying = replyTo(request);
    // Nobody would receive the click, so the page goes back to the user.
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
    if (!Object.hasOwn(HANDLERS, request?.op)) throw new OperationError('failed', 'unknown operation');
    stayAwake();
    return { id: request.id, ok: await HANDLERS[request.op](/** @type {never} */ (request)) };
  } catch (error) {
    const kind = error instanceof OperationError ? error.kind : 'failed';
    const detail = cut(error instanceof Error ? error.message : String(error), MAX_NOTICE_CHARS);
    return { id: request?.id, error: detail ? { kind, detail } : { kind } };
  }
}
