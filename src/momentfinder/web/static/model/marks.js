// Marking moments right or wrong for a sentence.

import { between, counted } from "../lib/format.js";
import { isSameSpan, spanOf } from "../lib/spans.js";
import { state } from "./state.js";
import { queryKey } from "./steps.js";
import { isMakingSure, perform } from "./undo.js";
import { videoOf } from "./videos.js";

export const markKind = (right) => (right ? "right" : "wrong");

export function marksOf(query, marks = state.marks) {
  const key = queryKey(query);
  return marks.filter((mark) => queryKey(mark.query) === key);
}

/** Those of the search's sentence. Without a sentence, the right marks of all. */
export const shownMarks = () => (state.search?.q ? marksOf(state.search.q) : state.marks.filter(({ right }) => right));

export const markOn = (moment, marks = shownMarks()) => marks.findLast((mark) => isSameSpan(mark, moment));

export function addMark(moment, right, query) {
  const mark = { ...spanOf(moment), video: videoOf(moment).video, query, right };
  perform(`Marked ${between(mark)} ${markKind(right)}.`, [{ do: "mark", mark }]);
}

export const removeMark = (mark) => perform(`Removed the mark on ${between(mark)}.`, [{ do: "unmark", mark }]);

/** The same answer twice takes the mark away. */
export function toggleMark(moment, right) {
  const old = markOn(moment);
  if (old?.right !== right) addMark(moment, right, state.search.q);
  else if (!isMakingSure(`marked ${markKind(right)}`, moment)) removeMark(old);
}

export function forgetMarks() {
  const steps = shownMarks().map((mark) => ({ do: "unmark", mark }));
  perform(`Removed ${counted(steps.length, "mark")}.`, steps);
}
