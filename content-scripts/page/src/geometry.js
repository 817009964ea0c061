// Arithmetic on rectangles in viewport coordinates.

import { getBoundingClientRect } from './dom.js';

/** @type {Box} */
export const NOWHERE = { left: 0, top: 0, right: 0, bottom: 0 };

/** A plain copy of a bounding rectangle, which is quicker to read again. @param {Element | Range} source @returns {Box} */
export function boxOf(source) {
  const rect = source instanceof Range ? source.getBoundingClientRect() : getBoundingClientRect.call(source);
  const { x, y, width, height } = rect;
  return { left: x, top: y, right: x + width, bottom: y + height };
}

/** @returns {Box} */
export function viewportBox() {
  return { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
}

/** @param {Box} box */
export function widthOf(box) {
  return box.right - box.left;
}

/** @param {Box} box */
export function heightOf(box) {
  return box.bottom - box.top;
}

/** @param {Box} box */
export function areaOf(box) {
  return Math.max(0, widthOf(box)) * Math.max(0, heightOf(box));
}

/** @param {Box} box @returns {Point} */
export function centerOf(box) {
  return { x: (box.left + box.right) / 2, y: (box.top + box.bottom) / 2 };
}

/** The common part, which is inside out when there is none. @param {Box} a @param {Box} b @returns {Box} */
export function intersect(a, b) {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

/** Whether two boxes share more than a pixel each way. @param {Box} a @param {Box} b */
export function overlaps(a, b) {
  return (
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1
  );
}

/** @param {Box} a @param {Box | undefined} b */
export function sameBox(a, b) {
  if (!b) return false;
  return Math.abs(a.left - b.left) + Math.abs(a.top - b.top) + Math.abs(a.right - b.right) + Math.abs(a.bottom - b.bottom) < 0.5;
}

/** Whole pixels that a box must travel to show in `port`; 0 when it does. @param {Box} box @param {Box} port */
export function distanceFrom(box, port) {
  if (overlaps(box, port)) return 0;
  const across = Math.max(0, port.left - box.right, box.left - port.right);
  const down = Math.max(0, port.top - box.bottom, box.top - port.bottom);
  return Math.max(1, Math.round(across + down));
}
