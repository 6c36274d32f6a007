// Numbers and times as text.

const LOCALE = "en";
const UNITS = { day: 86_400, hour: 3_600, minute: 60 };
export const MISSING = "–";

const formatter = (options) => {
  const format = new Intl.NumberFormat(LOCALE, options);
  return (value) => (value === null || value === undefined ? MISSING : format.format(value));
};

export const number = formatter({ maximumFractionDigits: 3 });
export const metric = formatter({ minimumSignificantDigits: 4, maximumSignificantDigits: 4 });
export const percent = formatter({ style: "percent", maximumFractionDigits: 1 });
export const decimals = (value, digits) =>
  formatter({ minimumFractionDigits: digits, maximumFractionDigits: digits })(value);
export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** A predicted rating, to as many decimals as its scale can tell apart. */
export function predicted(rating, scale) {
  const digits = 1 - Math.floor(Math.log10((scale.high - scale.low || 2) / 2));
  return decimals(rating, Math.min(Math.max(digits, 0), 8));
}

export function duration(seconds) {
  if (seconds < 100) return `${decimals(seconds, seconds < 10 ? 1 : 0)} s`;
  return seconds < 6_000 ? `${Math.round(seconds / 60)} min` : `${decimals(seconds / 3_600, 1)} h`;
}

export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const unit = Object.keys(UNITS).find((name) => seconds >= UNITS[name]);
  return unit ? new Intl.RelativeTimeFormat(LOCALE).format(-Math.floor(seconds / UNITS[unit]), unit) : "just now";
}

export const day = (seconds) => new Date(seconds * 1000).toLocaleDateString(LOCALE, { dateStyle: "medium" });

/** What to call an item: its title, or else its id. */
export const nameOf = (entry) => entry.title ?? entry.item;

export function shortened(text, length) {
  const letters = [...text];
  return letters.length > length
    ? `${letters
        .slice(0, length - 1)
        .join("")
        .trimEnd()}…`
    : text;
}
