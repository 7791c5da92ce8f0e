// Moving the in and out points of the moment in the viewer. Its card, its select and its right mark go along.

import { between, clamp } from "../lib/format.js";
import { isSameSpan, lengthOf, shared, spanOf } from "../lib/spans.js";
import { markOn } from "./marks.js";
import { asked, hitOn, retimed } from "./moments.js";
import { pause, seek } from "./playback.js";
import { selectOn } from "./selects.js";
import { state, update } from "./state.js";
import { perform, undo } from "./undo.js";

const SHORTEST = 0.2; // seconds

const rounded = (seconds) => clamp(Number(seconds.toFixed(2)), 0, state.chosen.reach);

function trim({ start, end }) {
  const [from, to] = [state.chosen, retimed(state.chosen, { start, end })];
  if (from === to) return;
  const [select, mark, hit] = [selectOn(from), markOn(from), hitOn(from)];
  const steps = [];
  if (select) steps.push({ do: "trim", id: select.id, start, end });
  if (mark?.right) steps.push({ do: "unmark", mark }, { do: "mark", mark: { ...mark, start, end } });
  perform(`Trimmed to ${between(to)}.`, steps, { from, to, hit: hit && { found: hit.found, asked: asked() } });
}

/** Hold the handle of the "start" or the "end" at a time, and show its frame. It cannot pass the other. */
export function holdHandle(point, seconds) {
  const { start, end } = state.chosen;
  const held = rounded(point === "start" ? Math.min(seconds, end - SHORTEST) : Math.max(seconds, start + SHORTEST));
  update({ draft: { start, end, [point]: held } });
  pause();
  seek(held, { dragging: true });
}

/** However long it was held, that is one trim. */
export function releaseHandle() {
  if (!state.draft) return;
  trim(state.draft);
  update({ draft: null });
  seek(state.time);
}

/** The spans that the moment had before each of its latest trims, newest first. */
function earlierSpans() {
  const spans = [];
  for (const { retiming } of state.undos.toReversed()) {
    if (!retiming || retiming.isNew || !isSameSpan(retiming.from, spans.at(-1) ?? state.chosen)) break;
    spans.push(retiming.to);
  }
  return spans;
}

/** A point that is set beyond the other takes the moment's length along. */
function spanWith(point, seconds) {
  const { chosen } = state;
  if (point === "start") {
    const start = rounded(Math.min(seconds, chosen.reach - SHORTEST));
    return {
      ...spanOf(chosen),
      start,
      end: start < chosen.end - 0.05 ? chosen.end : rounded(start + lengthOf(chosen)),
    };
  }
  const end = rounded(Math.max(seconds, SHORTEST));
  return { ...spanOf(chosen), end, start: end > chosen.start + 0.05 ? chosen.start : rounded(end - lengthOf(chosen)) };
}

/**
 * Set the "start" or the "end" at the playhead. A span that has left the moment is a new one.
 *
 * To set a span elsewhere, the first of its two points may have stretched this moment. That is taken back.
 */
export function setPoint(point) {
  const span = spanWith(point, state.time);
  const isApart = (other) => shared(other, span) <= 0.05;
  const spans = [state.chosen, ...earlierSpans()];
  if (!spans.some(isApart)) return trim(span);
  for (let stretches = spans.findIndex(isApart); stretches > 0; stretches--) undo();
  const from = state.chosen;
  const to = { ...span, at: retimed(from, span).at, reach: from.reach };
  perform(`New moment: ${between(to)}.`, [], { from, to, isNew: true });
}
