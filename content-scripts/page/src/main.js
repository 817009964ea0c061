// Answers the service worker's requests. `content-scripts/page/types.d.ts` describes each of them.

import { OperationError } from '../../shared/errors.js';
import { cut } from '../../shared/strings.js';
import { nextTask } from '../../shared/tasks.js';
import { listenForProbe } from './affordances.js';
import { aimFrameOp, aimOp } from './aim.js';
import { describeOp } from './describe.js';
import { editOp, pasteOp } from './editing.js';
import { focusOp, setValueOp, uploadOp, valueOp } from './fields.js';
import { excludeFramesOp, watchForFrames } from './foreign-frames.js';
import { markOp, unmarkOp } from './marks.js';
import { resolve } from './nodes.js';
import { chooseOp, findOptionOp, finishChoice } from './options.js';
import { parkOp, unparkOp } from './parking.js';
import { passageOp } from './passage.js';
import { readBytesOp, readOp, readSelectionOp } from './readable.js';
import { expectInput, receiptOp } from './receipt.js';
import { recordOp } from './recorder.js';
import { revealOp } from './reveal.js';
import { scrollOp } from './scroll.js';
import { selectorsOp } from './selectors.js';
import { selectionOp } from './sensitive.js';
import { sliderOp } from './sliders.js';
import { ownFrameIndex, snapshotOp } from './snapshot.js';
import { compact } from './strings.js';
import { sweepBeginOp, sweepEndOp, sweepNextOp } from './sweep.js';
import { dragSource, synthesizeOp } from './synthesize.js';
import { tablesOp } from './tables.js';
import { deferredWork, loadedOp } from './timers.js';
import { endTypingGuard, shieldOp } from './typing-guard.js';
import { forgetViews } from './view.js';
import { settleOp, watchOp } from './watcher.js';

/** @type {Handlers} */
const HANDLERS = {
  aim: aimOp,
  aim_frame: aimFrameOp,
  choose: chooseOp,
  describe: describeOp,
  draggable: ({ node }) => ({ native: dragSource(resolve(node)) !== null }),
  edit: editOp,
  exclude_frames: excludeFramesOp,
  find_option: findOptionOp,
  focus: focusOp,
  idle: () => working.then(() => ({})),
  loaded: loadedOp,
  mark: markOp,
  park: parkOp,
  passage: passageOp,
  paste: pasteOp,
  ping: () => ({ index: ownFrameIndex() }),
  read: readOp,
  read_bytes: readBytesOp,
  read_selection: readSelectionOp,
  receipt: receiptOp,
  record: recordOp,
  reveal: revealOp,
  scroll: scrollOp,
  selection: selectionOp,
  selectors: selectorsOp,
  set_value: setValueOp,
  settle: settleOp,
  shield: shieldOp,
  slider: sliderOp,
  snapshot: snapshotOp,
  sweep_begin: sweepBeginOp,
  sweep_end: sweepEndOp,
  sweep_next: sweepNextOp,
  synthesize: synthesizeOp,
  tables: tablesOp,
  unmark: unmarkOp,
  unpark: unparkOp,
  upload: uploadOp,
  value: valueOp,
  watch: watchOp,
};

chrome.runtime.onMessage.addListener((request, _sender, respond) => {
  if (!Object.hasOwn(HANDLERS, request?.op)) {
    respond(JSON.stringify({ error: { kind: 'failed', detail: 'unknown operation' } }));
    return false;
  }
  answer(request).then(reply => {
    const work = deferredWork.splice(0);
    respond(JSON.stringify(reply));
    if (work.length > 0) working = carryOut(work).catch(() => {});
  });
  return true;
});

/** The work that the last request left for after its reply. */
let working = Promise.resolve();

/** @param {(() => unknown)[]} work */
async function carryOut(work) {
  for (const step of work) {
    await nextTask();
    step();
    forgetViews();
  }
}

/** @param {{op: keyof Operations, stamp?: string, attached?: boolean}} request @returns {Promise<Reply>} */
async function answer(request) {
  try {
    listenForProbe();
    if (['aim', 'settle', 'snapshot'].includes(request.op)) endTypingGuard();
    if (request.op === 'settle') finishChoice();
    if (request.attached) watchForFrames();
    if (request.stamp) expectInput(request.stamp);
    forgetViews();
    return { ok: await HANDLERS[request.op](/** @type {never} */ (request)) };
  } catch (error) {
    const kind = error instanceof OperationError ? error.kind : 'failed';
    return { error: compact({ kind, detail: cut(error instanceof Error ? error.message : String(error), 2000) }) };
  } finally {
    forgetViews();
  }
}
