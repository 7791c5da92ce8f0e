// Following the library. It is asked again and again, since videos arrive and drives come and go.

import { fetchMediaKey, getJson } from "../lib/api.js";
import { clamp } from "../lib/format.js";
import { readDays } from "./days.js";
import { marksOf } from "./marks.js";
import { readPlace } from "./scope.js";
import { newsIn, state, update, view } from "./state.js";
import { lookUp } from "./videos.js";

const PAUSES = [3000, 20_000]; // the least and the most, in milliseconds
const REST = 10; // times as long as the answers took, which leaves the server to searches

function spansOnShow() {
  const { answer, chosen, search, selects } = state;
  const marks = search?.q ? marksOf(search.q) : [];
  return [chosen, answer?.question, ...(answer?.moments ?? []), ...selects, ...marks].filter(Boolean);
}

let followed = new Set(); // the videos that were on show when they were last looked up

// A failure is left to the next round.
view(() => {
  const spans = spansOnShow();
  lookUp(spans.filter(({ video_id }) => !followed.has(video_id))).catch(() => {});
  followed = new Set(spans.map(({ video_id }) => video_id));
});

const readBacklog = async () => update(newsIn({ backlog: await getJson("backlog") }));

/** The page can be used as soon as the `library` is known, and does not wait for the rest. */
async function readLibrary(opened) {
  try {
    const [library] = await Promise.all([getJson("library"), fetchMediaKey()]);
    if (state.library && state.library.id !== library.id) return location.reload();
    update(newsIn({ library }));
    opened();
    await Promise.all([lookUp(spansOnShow()), readBacklog(), readDays(), readPlace()]);
    update({ libraryFault: null });
  } catch (libraryFault) {
    update({ libraryFault });
  }
}

/** Resolves once the library has been read. */
export function followLibrary() {
  const { promise, resolve } = Promise.withResolvers();

  async function poll() {
    const began = performance.now();
    if (!document.hidden || !state.library) await readLibrary(resolve);
    setTimeout(poll, clamp(REST * (performance.now() - began), ...PAUSES));
  }

  addEventListener("focus", () => readLibrary(resolve));
  poll();
  return promise;
}
