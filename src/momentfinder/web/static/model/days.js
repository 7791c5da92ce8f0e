// The videos that the filters keep, by day. Only those on show are fetched.

import { getJson } from "../lib/api.js";
import { newsIn, state, update, view } from "./state.js";

const DAYS_AT_ONCE = 14;
export const VIDEOS_AT_ONCE = 120;

function filters() {
  const { in: place, since, until, hours } = state.search;
  return { in: place || "", since: since || "", until: until || "", hours: hours || "" };
}

/** The answer of api/days, or a `fault`. Null while it is not for the filters that are set. */
export const listing = () => (state.search && state.days?.filters === JSON.stringify(filters()) ? state.days : null);

const daysShown = () => state.unfolded.days ?? DAYS_AT_ONCE;
const unfold = (name, count) => update({ unfolded: { ...state.unfolded, [name]: count } });

export const showMoreDays = () => unfold("days", daysShown() + DAYS_AT_ONCE);

export const showMoreVideos = ({ day, files }) => unfold(day, files.length + VIDEOS_AT_ONCE);

async function fetchDays(parameters) {
  const { days, ...totals } = await getJson("days", { ...parameters, top: daysShown() });
  const unfolded = async (each) => {
    const top = state.unfolded[each.day];
    return top ? { ...each, files: await getJson("videos", { ...parameters, day: each.day, top }) } : each;
  };
  return { ...totals, days: await Promise.all(days.map(unfolded)) };
}

const wanted = () => state.search && JSON.stringify([filters(), state.unfolded]);

/** If the server has gone, the videos that are on show stay. */
export async function readDays() {
  if (!state.search) return;
  const [asked, parameters] = [wanted(), filters()];
  const days = await fetchDays(parameters).catch((fault) => (fault.isRefusal || !listing() ? { fault } : state.days));
  if (asked === wanted()) update(newsIn({ days: { ...days, filters: JSON.stringify(parameters) } }));
}

let requested = null;

view(() => {
  if (wanted() !== requested) queueMicrotask(readDays);
  requested = wanted();
});
