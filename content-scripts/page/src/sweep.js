// Steps through the main scroll area for screenshots, and puts it back as it was.

import { doc, elementAt, safe } from './dom.js';
import { areaOf, boxOf, centerOf, heightOf, intersect, viewportBox } from './geometry.js';
import { MAIN_SHARE, isMainThing } from './readable.js';
import { mainScroller, scrollRoom } from './scroll.js';
import { findViews } from './text.js';
import { nextFrame, pause, startTimer } from './timers.js';
import { ancestorView, forgetViews, scrollsViewport, viewOf } from './view.js';

/** Each step keeps a quarter of the screen in view, so that the readings can be joined. */
const SWEEP_SHARE = 0.75;
/** How long an app gets to draw what was scrolled to. */
const REDRAW_MS = 150;
/** A sweep that nobody continues ends by itself. */
const SWEEP_LIFETIME_MS = 30_000;
const NOTCH_PX = 100;
const MAX_CLIMB_MS = 8000;

/** @type {ScrollSweep | WheelSweep | null} */
let sweep = null;
let sweepTimer = 0;

export async function sweepBeginOp() {
  sweepEndOp();
  forgetViews();
  sweep = chooseSweep();
  await sweep?.begin();
  await afterSweepStep();
  return {};
}

/** @returns {Promise<Result<'sweep_next'>>} */
export async function sweepNextOp() {
  const moved = sweep?.next() ?? false;
  if (moved) await afterSweepStep();
  return { moved };
}

export function sweepEndOp() {
  clearTimeout(sweepTimer);
  sweep?.end();
  sweep = null;
  return {};
}

async function afterSweepStep() {
  clearTimeout(sweepTimer);
  sweepTimer = startTimer(sweepEndOp, SWEEP_LIFETIME_MS);
  await nextFrame();
  await pause(REDRAW_MS);
}

/** A large pane, else the document, else a canvas that may take the wheel. */
function chooseSweep() {
  if (!doc.documentElement) return null;
  const root = viewOf(doc.documentElement);
  const [canvas] = findViews(root, view => view.tag === 'canvas' && view.shown && isMainThing(view), 1, 30_000);
  const middle = centerOf(canvas ? intersect(canvas.box, canvas.clip.port) : viewportBox());
  const hit = elementAt(middle);
  // An overlay that scrolls a canvas may be transparent, and then only a hit test finds it.
  /** @param {View} view */
  const isLargePane = view => {
    const { scrollHeight, clientHeight } = safe(view.el);
    const scrolls = /auto|scroll/.test(view.style.overflowY) && scrollHeight - clientHeight > 4 && !scrollsViewport(view);
    return scrolls && areaOf(intersect(boxOf(view.el), viewportBox())) >= MAIN_SHARE * areaOf(viewportBox());
  };
  const pane = (hit && ancestorView(viewOf(hit), isLargePane)) ?? findViews(root, view => view.scrolls && isMainThing(view), 1, 30_000)[0];
  if (pane) return new ScrollSweep(pane.el);
  const scroller = doc.scrollingElement;
  const room = scroller ? scroller.scrollHeight - scroller.clientHeight : 0;
  if (room < NOTCH_PX && hit && canvas?.el instanceof HTMLCanvasElement) return new WheelSweep(canvas.el, hit, middle);
  const rest = mainScroller();
  return rest && new ScrollSweep(rest);
}

class ScrollSweep {
  /** @param {Element} el */
  constructor(el) {
    this.el = el;
    this.start = safe(el).scrollTop;
  }

  begin() {
    safe(this.el).scrollBy({ top: -scrollRoom(this.el).above - 1, behavior: 'instant' });
  }

  next() {
    const el = safe(this.el);
    const before = el.scrollTop;
    const height = this.el === doc.scrollingElement ? innerHeight : heightOf(intersect(boxOf(this.el), viewportBox()));
    el.scrollBy({ top: height * SWEEP_SHARE, behavior: 'instant' });
    return el.scrollTop - before >= 1;
  }

  end() {
    safe(this.el).scrollTo({ top: this.start, behavior: 'instant' });
  }
}

/** An app that scrolls its canvas itself tells no position, so notches of the wheel are counted instead. */
class WheelSweep {
  climbed = 0;
  descended = 0;
  ended = false;

  /** @param {HTMLCanvasElement} canvas @param {Element} target @param {Point} point */
  constructor(canvas, target, point) {
    this.canvas = canvas;
    this.target = target;
    this.point = point;
  }

  /** Goes up until the canvas stays the same. */
  async begin() {
    const deadline = performance.now() + MAX_CLIMB_MS;
    for (let before = this.pixels(); !this.ended && performance.now() < deadline; ) {
      this.turn(-1);
      this.climbed++;
      await nextFrame();
      await nextFrame();
      const after = this.pixels();
      if (after === before) return void this.climbed--;
      before = after;
    }
  }

  next() {
    const notches = Math.max(1, Math.floor((heightOf(intersect(boxOf(this.canvas), viewportBox())) * SWEEP_SHARE) / NOTCH_PX));
    this.turn(notches);
    this.descended += notches;
    return true;
  }

  /** The app ignored the notches past its end, so restoring has to start from the top. */
  end() {
    this.ended = true;
    this.turn(-this.descended);
    this.turn(this.climbed);
  }

  /** @param {number} notches */
  turn(notches) {
    const init = { deltaY: Math.sign(notches) * NOTCH_PX, clientX: this.point.x, clientY: this.point.y, bubbles: true, cancelable: true, composed: true };
    for (let left = Math.abs(notches); left > 0; left--) safe(this.target).dispatchEvent(new WheelEvent('wheel', init));
  }

  /** A small copy of the canvas, or "" if it may not be read. */
  pixels() {
    try {
      const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(128, 128).getContext('2d'));
      pen.drawImage(this.canvas, 0, 0, 128, 128);
      return new Uint8Array(pen.getImageData(0, 0, 128, 128).data.buffer).toBase64();
    } catch {
      return '';
    }
  }
}
