// Numbers and times as words.

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const between = ({ start, end }) => `${clock(start, 1)} – ${clock(end, 1)}`;

/** With units, since 14:22 could be a time of day. */
export function lasting(seconds) {
  const whole = Math.round(seconds);
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return hours ? `${hours} h ${minutes} min` : minutes ? `${minutes} min ${whole % 60} s` : `${whole} s`;
}

export const totalLength = (items, lengthOf) => lasting(items.reduce((sum, item) => sum + lengthOf(item), 0));

// No calibration can support 0% or 100%.
export const percent = (share) => `${clamp(Math.round(100 * share), 1, 99)}%`;

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const amount = ({ videos, seconds }) => `${counted(videos, "video")} · ${lasting(seconds)}`;

// An `at` is a time on the recording's own clock, such as 2024-06-12T22:14:05.500+02:00.
// It is shown as that clock showed it, whatever zone the browser is in.

export const later = (at, seconds) =>
  at && new Date(Date.parse(`${at.slice(0, 23)}Z`) + 1000 * seconds).toISOString().slice(0, 23) + at.slice(23);

export const timeOfDay = (at) => at.slice(11, 19);

const DAY_STYLES = {
  month: { month: "short" },
  short: { day: "numeric", month: "short" },
  medium: { day: "numeric", month: "short", year: "numeric" },
  long: { weekday: "long", day: "numeric", month: "long", year: "numeric" },
};

export const dayName = (at, style = "medium") =>
  new Date(at.slice(0, 10)).toLocaleDateString("en-GB", { ...DAY_STYLES[style], timeZone: "UTC" });

export const wallTime = (at) => at && `${dayName(at)}, ${timeOfDay(at)}`;
