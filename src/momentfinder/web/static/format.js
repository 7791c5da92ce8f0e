// Numbers as words.

export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const between = ([start, end]) => `${clock(start, 1)} – ${clock(end, 1)}`;

// As the recording's own clock showed it, whatever zone the browser is in.
export const wallTime = (at) => at.slice(0, 19).replace("T", " ");

export const zoneOf = (at) => `UTC${at.slice(23)}`;

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// No calibration can support 0% or 100%.
export const percent = (share) => `${clamp(Math.round(100 * share), 1, 99)}%`;

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
