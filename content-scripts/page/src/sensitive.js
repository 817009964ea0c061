// Recognizes fields whose values must never leave the page: passwords, card details and one-time codes.

import { cut } from '../../shared/strings.js';
import { rawValue } from './controls.js';
import { attr, focusedElement } from './dom.js';
import { nameOf } from './names.js';
import { entryKind, isNativeField } from './roles.js';
import { identifierWords } from './strings.js';
import { viewOf } from './view.js';

/** Wording in English, Spanish, Japanese, German and French. @type {[Sensitivity, RegExp][]} */
const SENSITIVE_WORDING = [
  ['card', /\b(card ?(number|num|no\b|verification|security)|(credit|debit) ?card|cc ?(num|no\b|exp|csc)|cv[vc]2?\b|csc\b)|n[uú]mero de (la )?tarjeta|カード番号|セキュリティコード|karten(prüf)?nummer|prüfziffer|num[eé]ro de (la )?carte|cryptogramme/],
  ['code', /\b(t?otp|2fa|mfa)\b|one ?time ?(code|pass)|two (factor|step)|(verification|security|authenticat(ion|or)|sms|recovery|backup|login|digit) ?code|c[oó]digo de (verificaci[oó]n|seguridad|un solo uso)|(確認|認証)コード|認証番号|ワンタイム|(bestätigungs|verifizierungs|sicherheits|einmal) ?code|code (de (v[eé]rification|s[eé]curit[eé])|à usage unique)/],
  ['password', /pass ?(word|phrase|code)|\b(passwd|pwd)\b|\bpin\b(?! ?code)|contraseña|パスワード|暗証番号|passwort|kennwort|mot de passe/],
];

/** Fields that were given a secret, and passwords that a "show" button may since have turned to text. @type {WeakSet<Element>} */
export const passwordFields = new WeakSet();

/** @param {View} view @param {string} [name] @returns {Sensitivity | undefined} */
export function sensitivityOf(view, name) {
  const { el } = view;
  const select = el instanceof HTMLSelectElement;
  if (!select && !entryKind(el)) return undefined;
  const autocomplete = attr(el, 'autocomplete').toLowerCase();
  if (el instanceof HTMLInputElement && el.type === 'password') passwordFields.add(el);
  if (/\bcc-/.test(autocomplete)) return 'card';
  if (autocomplete.includes('one-time-code')) return 'code';
  if (select) return undefined;

  const masked = passwordFields.has(el) || autocomplete.includes('-password') || view.style.getPropertyValue('-webkit-text-security').match(/disc|circle|square/);
  const wording = identifierWords([name ?? nameOf(view), attr(el, 'name'), attr(el, 'id'), attr(el, 'placeholder')].join(' | '));
  const worded = SENSITIVE_WORDING.find(([, pattern]) => pattern.test(wording))?.[0];
  if (masked) return worded === 'card' ? worded : 'password';
  return worded ?? (holdsCardNumber(rawValue(view)) ? 'card' : undefined);
}

/** Whether text has a run of 13 to 19 digits that passes the Luhn check. @param {string} text */
export function holdsCardNumber(text) {
  return (text.match(/(?<!\d)\d(?:[ -]?\d){12,18}(?!\d)/g) ?? []).some(run => {
    const digits = [...run.replace(/\D/g, '')].reverse().map(Number);
    const sum = digits.reduce((total, digit, place) => total + (place % 2 ? digit * 2 - (digit > 4 ? 9 : 0) : digit), 0);
    return sum % 10 === 0;
  });
}

/** @returns {Result<'selection'>} */
export function selectionOp() {
  const focused = focusedElement();
  if (focused && sensitivityOf(viewOf(focused))) return { text: '' };
  const text = focused && isNativeField(focused) && focused.selectionStart !== null
    ? focused.value.slice(focused.selectionStart, focused.selectionEnd ?? 0)
    : String(getSelection() ?? '');
  return { text: cut(text, 4000) };
}
