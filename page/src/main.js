// Answers the service worker's requests. `page/types.d.ts` describes each of them.

/** @type {Handlers} */
const HANDLERS = {
  aim: aimOp,
  aim_frame: aimFrameOp,
  choose: chooseOp,
  describe: describeOp,
  draggable: ({ node }) => ({ native: dragSource(resolve(node)) !== null }),
  find_option: findOptionOp,
  focus: focusOp,
  loaded: loadedOp,
  mark: markOp,
  ping: () => ({}),
  scroll: scrollOp,
  selection: selectionOp,
  set_value: setValueOp,
  settle: settleOp,
  snapshot: snapshotOp,
  synthesize: synthesizeOp,
  unmark: unmarkOp,
  upload: uploadOp,
  value: valueOp,
  watch: watchOp,
};

chrome.runtime.onMessage.addListener((request, _sender, respond) => {
  if (!Object.hasOwn(HANDLERS, request?.op)) {
    respond(JSON.stringify({ error: { kind: 'failed', detail: 'unknown operation' } }));
    return false;
  }
  answer(request).then(async reply => {
    const work = deferredWork.splice(0);
    respond(JSON.stringify(reply));
    for (const step of work) {
      await nextTask();
      step();
      forgetViews();
    }
  });
  return true;
});

/** @param {{op: keyof Operations}} request @returns {Promise<Reply>} */
async function answer(request) {
  try {
    listenForProbe();
    forgetViews();
    return { ok: await HANDLERS[request.op](/** @type {never} */ (request)) };
  } catch (error) {
    const kind = error instanceof Refusal ? error.kind : 'failed';
    return { error: compact({ kind, detail: cut(error instanceof Error ? error.message : String(error), 2000) }) };
  } finally {
    forgetViews();
  }
}
