// What the modules share. They speak through these events, and the address holds the search and the choice.
//
//   "admitted" the server has accepted the token, so pictures can be shown
//   "answer"   the answer of api/search has arrived
//   "card"     { card, moment }: a hit's element was built, and may be added to
//   "chosen"   { moment, play }: another moment is in the viewer
//   "trimmed"  the chosen moment's start or end has moved
//   "time"     the playhead's place, in seconds of the video

export const state = { answer: null, chosen: null };

const events = new EventTarget();
export const emit = (name, detail) => events.dispatchEvent(new CustomEvent(name, { detail }));
export const on = (name, listener) => events.addEventListener(name, (event) => listener(event.detail));

/** The address's parameters for api/search. */
export function searchParameters() {
  const parameters = new URLSearchParams(location.search);
  parameters.delete("at");
  return Object.fromEntries(parameters);
}

/** Those of them that another route takes. The server refuses any others. */
export const parametersNamed = (...names) =>
  Object.fromEntries(Object.entries(searchParameters()).filter(([name]) => names.includes(name)));

export const spell = ({ video_id, start, end }) => `${video_id}@${start}-${end}`;

export function readSpelt(text) {
  const [, video_id, start, end] = /^(\w+)@(\d+\.?\d*)-(\d+\.?\d*)$/.exec(text) ?? [];
  return Number(start) < Number(end) ? { video_id, start: Number(start), end: Number(end) } : null;
}

export const addressedMoment = () => readSpelt(new URLSearchParams(location.search).get("at"));

export function rememberChoice() {
  history.replaceState(null, "", `?${new URLSearchParams({ ...searchParameters(), at: spell(state.chosen) })}`);
}

/** Put a moment in the viewer. It is copied, so that trimming leaves the hit as it was. */
export function choose(moment, play) {
  state.chosen = { ...moment };
  // It goes on in the camera's next files, which the server joins to this one.
  if (moment.end > moment.duration + 0.01) Object.assign(state.chosen, { duration: moment.end, joined: true });
  rememberChoice();
  emit("chosen", { moment: state.chosen, play });
}

/** Intersection over union. */
export function overlap(one, other) {
  const shared = Math.min(one.end, other.end) - Math.max(one.start, other.start);
  const hull = Math.max(one.end, other.end) - Math.min(one.start, other.start);
  return one.video_id === other.video_id ? Math.max(shared, 0) / hull : 0;
}

/** Of these moments, the one that overlaps `moment` most, if any does. */
export function nearest(moments, moment) {
  const touching = moments.filter((other) => overlap(other, moment) > 0);
  return touching.sort((a, b) => overlap(b, moment) - overlap(a, moment))[0];
}
