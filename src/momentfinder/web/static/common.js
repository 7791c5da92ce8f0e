export const byId = (id) => document.getElementById(id);

export const videoUrl = (moment, route, parameters = {}) =>
  `api/videos/${moment.video_id}/${route}?${new URLSearchParams(parameters)}`;

export async function getJson(url, signal) {
  let response;
  try {
    response = await fetch(url, { signal });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The server does not answer. Is momentfinder serve still running?");
  }
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The server answered with error ${response.status}.`);
}

export function clock(seconds, decimals = 0) {
  const rounded = Number(seconds.toFixed(decimals));
  const [hours, minutes] = [Math.floor(rounded / 3600), Math.floor(rounded / 60) % 60];
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

export const between = ([start, end]) => `${clock(start, 1)} – ${clock(end, 1)}`;

// No calibration can support 0% or 100%.
export const percent = (share) => `${Math.min(Math.max(Math.round(100 * share), 1), 99)}%`;
