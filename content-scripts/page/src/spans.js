// Says which row or card each control belongs to. A routine needs that even where a control's name is unique today.

import { lacksCardTitle, twinsOf } from './rows.js';

export const LISTED_ROLES = new Set(['row', 'listitem', 'article']);
/** With more text than this, an element is a part of the page and no row. */
export const SPAN_TEXT_LIMIT = 600;
const TELLING_TEXT = 25;

/** Sets `span` and `listed`. It reads no text, so it costs little. @param {Map<ControlEntry, Item>} controls */
export function addSpans(controls) {
  for (const group of Map.groupBy(controls, ([, item]) => `${item.role}\n${item.name || item.hint}`).values()) {
    group.forEach(([entry, item], index) => {
      const twins = twinsOf(group, index);
      const scope = spanOf(entry.scope, twins);
      if (!scope) return;
      item.span = [scope.first, scope.last];
      item.listed = LISTED_ROLES.has(scope.view.role);
    });
  }
}

/**
 * The row around a control. Failing that, the nearest element with other text, which grows only where twins bound it.
 * @param {Scope} own
 * @param {number[]} twins The places of its equally named neighbours.
 */
function spanOf(own, twins) {
  let found;
  for (let scope = own.outer, level = 0; scope && scope.view.tag !== 'body' && level < 12; scope = scope.outer, level++) {
    const { view, first, last } = scope;
    const prose = scope.prose - own.prose;
    if (scope.inRow) {
      if (view.role === 'row') return scope;
      continue;
    }
    if (prose > SPAN_TEXT_LIMIT || twins.some(place => place > first && place <= last)) break;
    if (prose <= 0) continue;
    if (LISTED_ROLES.has(view.role)) return scope;
    if (!found || (twins.length > 0 && (found.prose - own.prose < TELLING_TEXT || lacksCardTitle(found, twins)))) found = scope;
  }
  return found;
}
