// Turns dates and times as people write them into the values that inputs take.

import { fold } from './strings.js';

const TIME_PATTERN = /(?<!\d)(\d{1,2})(?::(\d\d)(?::(\d\d))?\s*([ap])?|\s*([ap]))(?:\.?m\b\.?)?(?![a-z\d])/i;
const MONTH_LOCALES = ['en', 'es', 'de', 'fr'];

/** The value for an input of this type, or "" when the text is not understood. @param {string} type @param {string} text @returns {string} */
export function parseValue(type, text) {
  switch (type) {
    case 'date':
      return parseDate(text.replace(TIME_PATTERN, '').replace(/T$/, ''));
    case 'time':
      return parseTime(text);
    case 'datetime-local': {
      const [date, time] = [parseValue('date', text), parseTime(text)];
      return date && time && `${date}T${time}`;
    }
    case 'month':
      return parseMonth(text);
    case 'week': {
      const [, year, week] = /^(\d{4})-?W(\d{1,2})$/i.exec(text) ?? [];
      return year ? `${year}-W${twoDigits(week)}` : '';
    }
    case 'color':
      return /^#?([\da-f]{6})$/i.exec(text.replace(/^#(\w)(\w)(\w)$/, '$1$1$2$2$3$3'))?.[1].replace(/^/, '#') ?? '';
    default:
      return Number.isFinite(Number(text)) ? text : '';
  }
}

/** @param {string} text */
function parseTime(text) {
  const [, hours, minutes = '00', seconds, after, alone] = TIME_PATTERN.exec(text) ?? [];
  const half = (after ?? alone)?.toLowerCase();
  if (!hours || (half && Number(hours) > 12)) return '';
  const hour = half ? (Number(hours) % 12) + (half === 'p' ? 12 : 0) : hours;
  return `${twoDigits(hour)}:${minutes}${seconds ? `:${seconds}` : ''}`;
}

/** @param {string} text */
function parseDate(text) {
  const numbers = text.match(/\d+/g) ?? [];
  const year = numbers.find(number => number.length === 4);
  const rest = numbers.filter(number => number.length <= 2).map(Number);
  const named = namedMonth(text);
  if (!year || rest.length !== (named ? 1 : 2) || numbers.length !== rest.length + 1) return '';
  let [month, day] = named ? [named, rest[0]] : rest;
  if (!named && numbers[0] !== year && (month > 12 || (day <= 12 && localePutsDayFirst()))) [month, day] = [day, month];
  return `${year}-${twoDigits(month)}-${twoDigits(day)}`;
}

/** @param {string} text */
function parseMonth(text) {
  const numbers = text.match(/\d+/g) ?? [];
  const year = numbers.find(number => number.length === 4);
  const month = namedMonth(text) || (numbers.length === 2 && numbers.find(number => number.length <= 2));
  return year && month ? `${year}-${twoDigits(month)}` : '';
}

/** The number of the month that text names or abbreviates, or 0. @param {string} text */
function namedMonth(text) {
  const words = (text.match(/\p{L}{3,}/gu) ?? []).map(fold);
  if (words.length === 0) return 0;
  for (const locale of [...MONTH_LOCALES, navigator.language]) {
    const format = new Intl.DateTimeFormat(locale, { month: 'long' });
    for (let month = 1; month <= 12; month++) {
      const name = fold(format.format(new Date(2000, month - 1, 15)));
      if (words.some(word => name.startsWith(word))) return month;
    }
  }
  return 0;
}

function localePutsDayFirst() {
  const order = new Intl.DateTimeFormat(navigator.language).formatToParts(0).map(part => part.type);
  return order.indexOf('day') < order.indexOf('month');
}

/** @param {string | number} number */
function twoDigits(number) {
  return String(number).padStart(2, '0');
}
