// Talking to the server.

// The address that `serve` prints ends in #token=... Unlike a cookie, what is stored here reaches no other port.
function keepToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return false;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}
keepToken();
addEventListener("hashchange", () => keepToken() && location.reload());
addEventListener("storage", ({ key }) => key === "token" && location.reload()); // another tab opened a newer address

/** A request that failed, with a message that can be shown. The status is 0 if there was no answer. */
class Fault extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }

  get isLocked() {
    return this.status === 401;
  }

  /** The server understood the request and said no, so it is of no use to send it again at once. */
  get isRefusal() {
    return this.status >= 400 && this.status < 500 && !this.isLocked;
  }
}

/** A list becomes a repeated parameter, and what is empty is left out. */
export function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) => [value].flat().map((each) => [name, each]));
  return String(new URLSearchParams(pairs.filter(([, value]) => value || value === 0)));
}

export const apiUrl = (route, parameters = {}) => `api/${route}?${queryString(parameters)}`;

let mediaKey = "";

/** A picture, a player and a download send no header, so their addresses carry a key that opens only media. */
export async function fetchMediaKey() {
  mediaKey ||= (await getJson("key")).key;
}

export const mediaUrl = ({ video_id }, route, parameters) =>
  apiUrl(`videos/${encodeURIComponent(video_id)}/${route}`, { ...parameters, key: mediaKey });

export const photoUrl = (id) => apiUrl(`photos/${encodeURIComponent(id)}`, { key: mediaKey });

/** Of a moment's middle: a whole second if it can be, so that the picture stays cached when the edges move. */
export function thumbnailUrl(moment, side) {
  const middle = (moment.start + moment.end) / 2;
  return mediaUrl(moment, "thumbnail", { time: moment.end - moment.start > 1.5 ? Math.round(middle) : middle, side });
}

async function faultOf(response) {
  if (response.status === 401) return new Fault("Open the address that momentfinder serve printed.", 401);
  const { detail } = await response.json().catch(() => ({}));
  const message = Array.isArray(detail) ? `${detail[0].loc.at(-1)}: ${detail[0].msg}.` : detail;
  return new Fault(message ?? `The server answered with error ${response.status}.`, response.status);
}

function noAnswer() {
  throw new Fault("The server does not answer. Is momentfinder serve still running?");
}

/** Like `fetch`, with the token. Every failure is a `Fault`. */
export async function request(url, options = {}) {
  const headers = { ...options.headers, Authorization: `Bearer ${localStorage.getItem("token") ?? ""}` };
  const response = await fetch(url, { ...options, headers }).catch(noAnswer);
  if (!response.ok) throw await faultOf(response);
  return response;
}

export const getJson = async (route, parameters, signal) =>
  (await request(apiUrl(route, parameters), { signal })).json().catch(noAnswer);

export function postJson(route, body, signal) {
  const headers = { "Content-Type": "application/json" };
  return request(apiUrl(route), { method: "POST", headers, body: JSON.stringify(body), signal });
}

/** Resolves once the server can deliver a file, without fetching it. A link or a player would fail in silence. */
export const requireReady = (url) => request(url, { headers: { Range: "bytes=0-0" }, cache: "no-store" });
