// The hits as the user has trimmed them, and choosing the moment in the viewer.

import { later } from "../lib/format.js";
import { iou, isSameSpan, lengthOf, nearest, shared, spanOf } from "../lib/spans.js";
import { cue, stop } from "./playback.js";
import { state, update } from "./state.js";
import { queryKey } from "./steps.js";
import { videoOf } from "./videos.js";

/** What a hit answers. A trim holds for the hit whatever the filters are. */
export const asked = () => queryKey(state.search.q) || state.search.like;

/** With other times. The model's ranges were for its own. */
export const retimed = (moment, { start, end }) =>
  isSameSpan(moment, { ...moment, start, end })
    ? moment
    : { ...moment, start, end, at: later(moment.at, start - moment.start), start_range: null, end_range: null };

/** Each hit with the times of its trim or its select, and its own as `found`. A mark moves a hit's edges a little. */
function asTrimmed(found) {
  const [times, key] = [new Map(), asked()];
  const give = (span, hit) => times.set(found.find((each) => isSameSpan(each, span)) ?? hit, span);
  for (const trim of state.trims.filter((each) => each.asked === key)) {
    const hit = nearest(found, trim.found);
    if (hit && iou(hit, trim.found) >= 0.5) give(trim, hit);
  }
  for (const select of state.selects.filter(({ query }) => queryKey(query) === key)) {
    const hit = nearest(found, select);
    if (hit && !hit.marked && shared(hit, select) > lengthOf(select) / 2) give(select, hit);
  }
  return found.map((hit) => ({ ...retimed(hit, times.get(hit) ?? hit), found: spanOf(hit) }));
}

export const hits = () => (state.answer ? asTrimmed(state.answer.moments) : []);

export const question = () => state.answer?.question && asTrimmed([state.answer.question])[0];

/** The hit or the question that has these times. */
export const hitOn = (span) => [...hits(), question()].find((hit) => isSameSpan(hit, span));

/** A bare span as a moment. Its `reach` lies past its video's end if it goes on in the camera's next files. */
function momentOf(span) {
  const { at, duration } = videoOf(span);
  return { ...span, at: span.at ?? later(at, span.start), reach: Math.max(duration, span.end, span.found?.end ?? 0) };
}

export const wholeOf = ({ video_id, duration }) => ({ video_id, start: 0, end: duration });

/** Put a hit, a mark, a select or any span in the viewer. With null, empty it. */
export function choose(span, { play = false } = {}) {
  update({ chosen: span && momentOf(hitOn(span) ?? span), draft: null });
  if (span) cue(state.chosen, play);
  else stop();
}

export const isPlayheadInside = () => state.chosen.start - 0.5 <= state.time && state.time <= state.chosen.end + 0.5;
