// Passes the worker's word on a held request to `parked-requests.js`, which runs in the page's own world.

/** @param {string} type @param {object} request @returns {boolean} Whether that script has the request. */
function announce(type, request) {
  return !dispatchEvent(new CustomEvent(type, { cancelable: true, detail: JSON.stringify(request) }));
}

/** @param {Args<'park'>} args */
export function parkOp(args) {
  return announce('shannon-park', args);
}

/** @param {Args<'unpark'>} args */
export function unparkOp(args) {
  return announce('shannon-unpark', args);
}
