// Prepares the page for a screenshot: labels controls and paints over secrets.

import { ACCENT } from './aim.js';
import { rawValue } from './controls.js';
import { attr, doc, safe } from './dom.js';
import { heightOf, intersect, overlaps, viewportBox, widthOf } from './geometry.js';
import { recordsById } from './nodes.js';
import { FIELD_ROLES, faceOf } from './roles.js';
import { sensitivityOf } from './sensitive.js';
import { ELEMENT_LIMIT } from './survey.js';
import { traverse } from './text.js';
import { nextFrame, startTimer } from './timers.js';
import { viewOf } from './view.js';

/** Marks that nobody removes go by themselves. */
const MARK_LIFETIME_MS = 30_000;
/** What could be a card number or an IBAN, in text without spaces. */
const ACCOUNT_NUMBER = /[2-6]\d{3}(?:-?\d){10,}|[A-Z]{2}\d{2}[A-Z\d]{4}\d{6}[A-Z\d]{1,20}/g;

/** @type {HTMLCanvasElement | null} */
export let markCanvas = null;
let markTimer = 0;

/** @param {Args<'mark'>} args */
export async function markOp({ marks = [], conceal = [] }) {
  unmarkOp();
  if (!doc.documentElement) return {};
  const secrets = secretBoxes(conceal.filter(Boolean));
  const pen = showCanvas();
  pen.fillStyle = '#222';
  for (const box of secrets) pen.fillRect(box.left - 2, box.top - 2, widthOf(box) + 4, heightOf(box) + 4);
  for (const { node, label } of marks) {
    const el = recordsById.get(node)?.element.deref();
    const face = el && safe(el).isConnected ? faceOf(viewOf(el)) : null;
    if (face && overlaps(face.box, face.clip.port)) drawMark(pen, intersect(face.box, face.clip.port), String(label));
  }
  markTimer = startTimer(unmarkOp, MARK_LIFETIME_MS);
  // A frame's callback runs before its paint, so it takes the second to know of the first.
  await nextFrame();
  await nextFrame();
  return {};
}

export function unmarkOp() {
  clearTimeout(markTimer);
  markCanvas?.remove();
  return {};
}

/** Lays a canvas over the viewport. As a popover it is above even modal dialogs. */
function showCanvas() {
  const canvas = /** @type {HTMLCanvasElement} */ (doc.createElementNS('http://www.w3.org/1999/xhtml', 'canvas'));
  markCanvas = canvas;
  canvas.width = innerWidth * devicePixelRatio;
  canvas.height = innerHeight * devicePixelRatio;
  canvas.popover = 'manual';
  const zoom = doc.documentElement.currentCSSZoom ?? 1;
  canvas.style.cssText = ['all:initial', 'position:fixed', 'inset:0', `zoom:${1 / zoom}`, `width:${innerWidth}px`, `height:${innerHeight}px`, 'pointer-events:none']
    .map(declaration => `${declaration}!important`)
    .join(';');
  doc.documentElement.append(canvas);
  canvas.showPopover();
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/** @param {CanvasRenderingContext2D} pen @param {Box} box @param {string} label */
function drawMark(pen, box, label) {
  const height = 14;
  const top = Math.max(0, box.top - height);
  pen.font = 'bold 12px sans-serif';
  pen.strokeStyle = pen.fillStyle = ACCENT;
  pen.lineWidth = 2;
  pen.strokeRect(box.left, box.top, widthOf(box), heightOf(box));
  pen.fillRect(box.left - 1, top, pen.measureText(label).width + 6, height);
  pen.fillStyle = '#fff';
  pen.fillText(label, box.left + 2, top + height - 3);
}

/** The boxes of sensitive fields, and of fields and text that contain a secret. @param {string[]} secrets */
function secretBoxes(secrets) {
  /** @type {Box[]} */
  const boxes = [];
  /** @type {{node: Text, end: number}[]} */
  const spans = [];
  // Secrets are sought in the joined text, without spaces, because markup may split or group them.
  const needles = secrets.map(secret => secret.replace(/\s/g, '')).filter(Boolean);
  let joined = '';
  let budget = ELEMENT_LIMIT * 2;
  traverse(viewOf(doc.documentElement), {
    enter(view) {
      if (view.gone) return false;
      const valued = FIELD_ROLES.has(view.role) || view.tag === 'input';
      if (valued && overlaps(view.box, viewportBox())) {
        const value = `${rawValue(view)}${attr(view.el, 'placeholder')}`.replace(/\s/g, '');
        if (sensitivityOf(view) || needles.some(needle => value.includes(needle)) || value.match(ACCOUNT_NUMBER)) boxes.push(view.box);
      }
      return true;
    },
    text(node) {
      spans.push({ node, end: (joined += node.data.replace(/\s/g, '')).length });
    },
    done: () => budget-- <= 0,
  });

  // A picture may leave the device, and a card number or an IBAN in it could not be replaced later.
  needles.push(...(joined.match(ACCOUNT_NUMBER) ?? []));
  const range = new Range();
  for (const needle of needles) {
    let index = 0;
    for (let at = joined.indexOf(needle); at >= 0; at = joined.indexOf(needle, at + needle.length)) {
      while (spans[index].end <= at) index++;
      for (let last = index; last < spans.length && (spans[last - 1]?.end ?? 0) < at + needle.length; last++) {
        range.selectNodeContents(spans[last].node);
        boxes.push(...range.getClientRects());
      }
    }
  }
  return boxes;
}
