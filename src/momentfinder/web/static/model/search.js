// The address holds the search and the chosen moment. Every change of the search goes through it.

import { apiUrl, queryString, request } from "../lib/api.js";
import { readSpelt, spell } from "../lib/spans.js";
import { abandon, ask, isAsking, refresh } from "./answers.js";
import { marksOf } from "./marks.js";
import { choose, hits, wholeOf } from "./moments.js";
import { complain, notify } from "./notices.js";
import { glimpse } from "./playback.js";
import { state, update, view } from "./state.js";
import { isGone, isKnown, lookUp, videoOf } from "./videos.js";

export const USUAL_HITS = 10;
export const MOST_HITS = 100;
const MORE_HITS = 20;
// These belong to one sentence, and would only mislead the next.
const OF_THE_SENTENCE = { like: "", untaught: "", literal: "", top: "", without: "", after: "", before: "" };

function addressOf(search, moment) {
  const parameters = queryString({ ...search, at: moment && spell(moment) });
  return parameters ? `?${parameters}` : location.pathname;
}

function readAddress() {
  const parameters = new URLSearchParams(location.search);
  const { at, ...search } = Object.fromEntries(parameters);
  return { search: { ...search, q: search.q?.trim() ?? "", zone: parameters.getAll("zone") }, span: readSpelt(at) };
}

/** A link's times may lie outside its video. One to a video that has gone is kept, and the viewer says so. */
function withinVideo(span) {
  const video = videoOf(span);
  return isGone(video) || span.start < video.duration ? span : wholeOf(video);
}

export async function showAddress() {
  const { search, span } = readAddress();
  const typed = search.q === (state.search?.q ?? "") ? state.typed : search.q; // unsent words stay in the box
  abandon();
  update({ search, typed, answer: null, searchFault: null, refreshFault: null });
  if (!isAsking() && (!span || isKnown(span))) return choose(span && withinVideo(span));
  choose(null);
  if (!(await ask(span ? [span] : []))) return;
  choose(span ? withinVideo(span) : (hits()[0] ?? marksOf(search.q)[0] ?? null));
  if (state.chosen && !span) glimpse();
}

function go(search, moment) {
  const isHere = addressOf(search, moment) === addressOf(state.search, isAsking() ? null : state.chosen);
  history[isHere ? "replaceState" : "pushState"](null, "", addressOf(search, moment));
  showAddress();
}

/** Search for what the box holds, with these parameters changed. */
export function changeSearch(changes = {}) {
  const q = changes.q ?? state.typed.trim();
  if (!state.search) return history.replaceState(null, "", addressOf({ ...changes, q })); // it is read once the page is ready
  const search = { ...state.search, ...(q !== state.search.q && OF_THE_SENTENCE), q, ...changes };
  go(search, isAsking(search) || isAsking() ? null : state.chosen); // an open video stays open
}

/** The same search, with parameters that leave the viewer as it is. */
function adjust(changes) {
  update({ search: { ...state.search, ...changes } });
  refresh();
}

export const showMoreHits = () =>
  adjust({ top: Math.min(Number(state.search.top || USUAL_HITS) + MORE_HITS, MOST_HITS) });

/** A new mark would otherwise seem to do nothing. */
export const heedMarks = () => state.search.untaught && state.answer && adjust({ untaught: "" });

export const showLibrary = () => go({ ...state.search, ...OF_THE_SENTENCE, q: "" });

/** Play a span beside the hits. From the library, that is a new page of the browser's history. */
export function open(span) {
  if (!isKnown(span)) return lookUp([span]).then(() => open(span), complain);
  if (!state.chosen && !state.answer) go({ ...state.search, ...OF_THE_SENTENCE, q: "" }, span);
  choose(span, { play: true });
}

// A second look checks words alone, so it cannot go with an example.
export const searchLike = (moment) => changeSearch({ like: spell(moment), careful: "" });

/** Words that were just typed are added to the photo. Those of the last search are not. */
export async function searchByPhoto(file) {
  notify("Reading the photo…");
  try {
    const { id } = await (await request(apiUrl("photos"), { method: "POST", body: file })).json();
    const q = state.typed.trim() === state.search?.q ? "" : state.typed.trim();
    update({ notice: null });
    changeSearch({ ...OF_THE_SENTENCE, q, like: id, careful: "" });
  } catch (fault) {
    complain(fault);
  }
}

let wasEmpty = false;

// A search of an empty library is made again when its first video arrives.
view(() => {
  const isEmpty = state.library?.videos === 0;
  if (wasEmpty && !isEmpty) queueMicrotask(showAddress);
  wasEmpty = isEmpty;
});

view(() => state.chosen && history.replaceState(null, "", addressOf(state.search, state.chosen)));
