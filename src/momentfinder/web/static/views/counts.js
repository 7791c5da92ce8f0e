// The occurrences by the hour or by the day, as columns. Pressing one plays its first occurrence.

import { byId, onClick, setShares, showList } from "../lib/dom.js";
import { counted, dayName, lasting } from "../lib/format.js";
import { hits } from "../model/moments.js";
import { changeSearch } from "../model/search.js";
import { state, view } from "../model/state.js";
import { videoOf } from "../model/videos.js";
import { watch } from "./player.js";

const isByHour = () => state.search.count_by === "hour";
const otherUnit = () => (isByHour() ? "day" : "hour");

function startsIn({ at, until }, hit) {
  if (!isByHour()) return (hit.at ?? videoOf(hit).day)?.startsWith(at);
  return Date.parse(at) <= Date.parse(hit.at) && Date.parse(hit.at) < Date.parse(until);
}

function description({ at, until, count, footage }) {
  const [from, to] = [at, until].map((time) => `${dayName(time)} ${time.slice(11, 16)}`.trim());
  if (count === null) return `No footage from ${from} until ${to}`;
  return `${from}: ${counted(count, "occurrence")} in ${lasting(footage)} of footage`;
}

/** A stretch without footage takes one column, however long it is. */
function withGapsJoined(rows) {
  const joined = [];
  for (const row of rows) {
    const goesOn = row.count === null && joined.at(-1)?.count === null;
    joined.push(goesOn ? { ...joined.pop(), until: row.until } : row);
  }
  return joined;
}

function numberOf({ at, count }) {
  if (count === null) return "…";
  return isByHour() ? at.slice(11, 13) : Number(at.slice(8));
}

view(() => {
  byId("counts").hidden = !state.answer?.counts?.length;
  if (byId("counts").hidden) return;
  const rows = withGapsJoined(state.answer.counts);
  const most = Math.max(1, ...rows.map(({ count }) => count));
  const period = ({ at }) => at.slice(0, isByHour() ? 10 : 7); // a day is named once, and so is a month
  const recorded = Map.groupBy(
    rows.filter(({ count }) => count !== null),
    period,
  );
  const years = new Set(rows.map(({ at }) => at.slice(0, 4)));
  const dateOf = ({ at }) =>
    dayName(at, isByHour() ? "short" : "month") + (years.size > 1 ? `\n${at.slice(0, 4)}` : "");
  byId("counts-title").textContent = `Occurrences by the ${state.search.count_by}`;
  byId("other-unit").textContent = `By the ${otherUnit()}`;

  function fillColumn(row, part) {
    setShares(part(), { height: row.count / most });
    part().classList.toggle("gap", row.count === null);
    part("number").textContent = row.count;
    part("label").textContent = numberOf(row);
    part("date").textContent = row === recorded.get(period(row))?.[0] ? dateOf(row) : "";
    part().title = part("column").ariaLabel = description(row);
    part("column").disabled = !row.count;
    part("column").onclick = () => watch(hits().find((hit) => startsIn(row, hit)) ?? state.chosen);
  }

  showList(byId("bars"), "count", rows, ({ at }) => at, fillColumn);
});

onClick("other-unit", () => changeSearch({ count_by: otherUnit() }));
