// Fetching the answer to the search, and fetching it again when marks have changed it.

import { getJson } from "../lib/api.js";
import { isSameSpan } from "../lib/spans.js";
import { markOn, marksOf } from "./marks.js";
import { hits } from "./moments.js";
import { state, update, view } from "./state.js";
import { lookUp, videoOf } from "./videos.js";

const CALM = 900; // milliseconds without a move of the user's, before cards may change places
const RETRY_PAUSE = 3000;
const CONDITIONS = ["without", "after", "before", "literal", "since", "until", "hours", "zone"];

let fetching = new AbortController();
let lastMove = 0;

const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

/** The search's conditions and these other parameters, for a route that refuses the rest. */
export const parametersFor = (...names) =>
  Object.fromEntries([...names, ...CONDITIONS].map((name) => [name, state.search[name]]));

export const listsAll = () => Boolean(state.search.all || state.search.count_by);

/** The user is at work on the cards, so they must stay where they are for a moment. */
export const holdCards = () => (lastMove = performance.now());

const savedMarks = () => marksOf(state.search.q, state.stored.marks).map(({ id }) => id);

/** What an answer depends on beside the search: the saved marks, and which of its videos are away. */
const basis = ({ videos }, marks = savedMarks()) => String([marks, videos.map((each) => videoOf(each).available)]);

export const isOutdated = () => Boolean(state.answer) && state.answer.basis !== basis(state.answer);

/** Ends whatever is being fetched. */
export function abandon() {
  fetching.abort();
  return (fetching = new AbortController()).signal;
}

async function untilCalm() {
  while (performance.now() - lastMove < CALM) await sleep(100);
}

async function fetchAnswer(signal) {
  const [marks, librarySize] = [savedMarks(), state.library.videos];
  const answer = await getJson("search", state.search, signal);
  const videos = answer.moments.map(({ video_id }) => ({ video_id }));
  await lookUp([...videos, ...marksOf(answer.query)]);
  return { ...answer, videos, librarySize, basis: basis({ videos }, marks) };
}

/**
 * What the hits need not wait for: the `question`, which is null if none is worth asking,
 * and for the timeline every one of the `occurrences`, also where the list holds only the best.
 */
async function complete(signal) {
  const add = (parts) => signal.aborted || update({ answer: { ...state.answer, ...parts } });
  const fetched = (route, parameters) => getJson(route, parameters, signal).catch(() => undefined);
  const { answer, search } = state;
  const question = answer.taught && !search.like ? await fetched("question", parametersFor("q", "in")) : undefined;
  if (question || answer.question) await untilCalm();
  add({ question });
  const every = listsAll() ? answer : await fetched("search", { ...search, all: true });
  add({ occurrences: every?.moments.filter(({ occurrence }) => occurrence) });
}

export const isAsking = (search = state.search) => Boolean(search?.q || search?.like);

/** Fetch the answer, and the videos of a link's `spans`. Resolves to whether they are now on the page. */
export async function ask(spans) {
  const signal = abandon();
  const outcome = await Promise.all([isAsking() ? fetchAnswer(signal) : null, lookUp(spans)]).then(
    ([answer]) => ({ answer }),
    (searchFault) => ({ searchFault }),
  );
  if (signal.aborted) return false;
  update(outcome);
  if (outcome.answer) complete(signal);
  return !outcome.searchFault;
}

/** A marked card keeps its place, so that a second press finds it there. In a list by time, a right one has its own. */
function withMarkedInPlace(fresh) {
  const staying = hits()
    .map((hit, place) => ({ hit, place, mark: markOn(hit) }))
    .filter(({ mark }) => mark && !(mark.right && listsAll()));
  const moments = fresh.filter(
    (moment) => !staying.some(({ hit }) => [hit, hit.found].some((span) => isSameSpan(span, moment))),
  );
  for (const { place } of staying) moments.splice(place, 0, state.answer.moments[place]);
  return moments;
}

/** The viewer is left alone. After a failure, the old answer stays while this tries again. */
export async function refresh(signal = abandon()) {
  try {
    const answer = await fetchAnswer(signal);
    await untilCalm();
    if (signal.aborted) return;
    const moments = withMarkedInPlace(answer.moments);
    update({ answer: { ...state.answer, ...answer, moments }, refreshFault: null });
    complete(signal);
  } catch (refreshFault) {
    if (signal.aborted) return;
    update({ refreshFault });
    await sleep(RETRY_PAUSE);
    if (!signal.aborted) refresh(signal);
  }
}

let requested = null; // the answer and the basis for which a refresh was last begun

view(() => {
  const wanted = isOutdated() ? `${state.answer.basis} ${basis(state.answer)}` : null;
  if (wanted === requested) return;
  requested = wanted;
  if (wanted) queueMicrotask(() => isOutdated() && refresh());
});
