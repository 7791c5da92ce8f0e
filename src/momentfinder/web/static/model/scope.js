// The filters that confine a search: which are set, and how they are said.

import { getJson } from "../lib/api.js";
import { counted, dayName } from "../lib/format.js";
import { newsIn, state, update, view } from "./state.js";

export const NO_FILTERS = { in: "", since: "", until: "", hours: "", zone: [] };

export const isFiltered = () => Object.keys(NO_FILTERS).some((name) => state.search[name]?.length);

/** Of the folder or the video that the search is confined to. */
export const placeName = () => (state.place?.id === state.search.in ? state.place.name : "…");

export async function readPlace() {
  const id = state.search?.in;
  if (!id) return;
  const [found] = (await Promise.all(["folders", "videos"].map((route) => getJson(route, { id })))).flat();
  if (id === state.search.in) update(newsIn({ place: { id, name: found?.name ?? "a folder or video that has gone" } }));
}

// A failure is left to the library's next round.
view(() => state.search?.in && state.search.in !== state.place?.id && readPlace().catch(() => {}));

const dateName = (text) => (/^\d{4}-\d\d-\d\d$/.test(text) ? dayName(text) : text.replace("T", " "));

export function datesName({ since, until } = state.search) {
  if (since && until)
    return since === until ? `on ${dateName(since)}` : `from ${dateName(since)} to ${dateName(until)}`;
  return (since && `since ${dateName(since)}`) || (until && `until ${dateName(until)}`) || "";
}

export const hoursName = () => state.search.hours?.replace("-", "–") ?? "";

/** Such as "in porch, since 1 Mar 2026, at 22:00–06:00, inside 1 zone". */
export function scopeName() {
  const { in: id, zone } = state.search;
  const limits = [
    datesName(),
    hoursName() && `at ${hoursName()}`,
    zone.length && `inside ${counted(zone.length, "zone")}`,
  ];
  if (id) return [`in ${placeName()}`, ...limits].filter(Boolean).join(", ");
  return isFiltered() ? `in the footage ${limits.filter(Boolean).join(", ")}` : "in your videos";
}
