// Talking to the server.

// A server that listens beyond loopback prints an address that ends in #token=..., which lets a page write.
function keepToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  localStorage.setItem("token", token);
  history.replaceState(null, "", location.pathname + location.search);
}
keepToken();
addEventListener("hashchange", keepToken);

export const apiUrl = (route, parameters = {}) => `api/${route}?${new URLSearchParams(parameters)}`;

export const videoUrl = ({ video_id }, route, parameters) =>
  apiUrl(`videos/${encodeURIComponent(video_id)}/${route}`, parameters);

/** Of a moment's middle: a whole second if it can be, so that the picture stays cached when a mark moves the edges. */
export function thumbnailUrl(moment) {
  const middle = (moment.start + moment.end) / 2;
  return videoUrl(moment, "thumbnail", { time: moment.end - moment.start > 1.5 ? Math.round(middle) : middle });
}

/** Like `fetch`, but any failure is an Error whose message can be shown. */
export async function request(url, options = {}) {
  const response = await fetch(url, options).catch((error) => {
    if (options.signal?.aborted) throw error;
    throw new Error("The server does not answer. Is momentfinder serve still running?");
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `The server answered with error ${response.status}.`);
}

export const getJson = async (url, signal) => (await request(url, { signal })).json();

export function send(method, url, body) {
  const headers = { "Content-Type": "application/json", Authorization: `Bearer ${localStorage.getItem("token")}` };
  return request(url, { method, headers, body: JSON.stringify(body) });
}

/** Resolves once the server can deliver a file, without fetching it. A link or a player would fail in silence. */
export const requireReady = (url) => request(url, { headers: { Range: "bytes=0-0" }, cache: "no-store" });
