// Recognizes CAPTCHA challenges that are on show and unsolved, which only the user may answer.

import { attr, closest, safe } from './dom.js';
import { heightOf, widthOf } from './geometry.js';
import { regionName } from './names.js';
import { entryKind, isNativeField } from './roles.js';
import { ancestorView } from './view.js';

const CAPTCHA_SOURCES = /\/recaptcha\/(api2|enterprise)\/(anchor|bframe)|hcaptcha\.com\/|challenges\.cloudflare\.com\/|arkoselabs\.com\/|captcha-delivery\.com\//;
/** The hidden fields in which the widgets leave their token once solved. */
const CAPTCHA_TOKENS = '[name=g-recaptcha-response],[name=h-captcha-response],[name=cf-turnstile-response]';

/** @param {View} view */
export function isCaptchaFrame(view) {
  const src = attr(view.el, 'src');
  if (!CAPTCHA_SOURCES.test(src) && !/captcha/i.test(attr(view.el, 'title'))) return false;
  if (/size=invisible|checkbox-invisible/.test(src) || heightOf(view.box) < 30 || closest(view.el, '.grecaptcha-badge')) return false;
  const widget = ancestorView(view, above => safe(above.el).querySelector(CAPTCHA_TOKENS) !== null, 4);
  const token = widget && safe(widget.el).querySelector(CAPTCHA_TOKENS);
  return !(token && isNativeField(token) && token.value);
}

/** @param {View} view */
export function isCaptchaImage(view) {
  const { el, box } = view;
  if (widthOf(box) < 60 || widthOf(box) > 400 || heightOf(box) < 20 || heightOf(box) > 150) return false;
  if (!/captcha/i.test(attr(el, 'alt') + attr(el, 'id') + attr(el, 'class') + attr(el, 'src').slice(0, 200))) return false;
  // A picture is a challenge only while a field near it waits for the answer.
  /** @param {View} above */
  const fields = above => [...safe(above.el).querySelectorAll('input')].filter(input => entryKind(input) === 'keys');
  const group = ancestorView(view, above => fields(above).length > 0, 4);
  return group !== null && fields(group).some(input => !input.value);
}

/** @param {View} view @param {Item} item */
export function isCaptchaField({ el, role }, item) {
  return role === 'textbox' && !item.value && !item.states?.includes('filled') && /captcha/i.test(item.name + attr(el, 'name'));
}

/** @param {View} view @returns {Item} */
export function captchaItem(view) {
  return { role: 'captcha', name: regionName(view) || 'CAPTCHA' };
}
