// The seconds around the chosen moment, with in and out points that can be dragged.

import { mediaUrl } from "../lib/api.js";
import { byId, showList } from "../lib/dom.js";
import { onDrag } from "../lib/drag.js";
import { clock } from "../lib/format.js";
import { lengthOf } from "../lib/spans.js";
import { placeIn, scrubbing, secondsIn, shareIn } from "../lib/strip.js";
import { seek } from "../model/playback.js";
import { state, update, view } from "../model/state.js";
import { holdHandle, releaseHandle } from "../model/trimming.js";
import { videoOf } from "../model/videos.js";

const STILLS = 8;
const LEAST_MARGIN = 4; // seconds
const POINTS = ["start", "end"];
const ARROWS = { ArrowLeft: -1, ArrowRight: 1, ArrowDown: -1, ArrowUp: 1 };
const trimmer = byId("trimmer");
let shown = null;

/** The stretch on show. It stays for as long as the moment lies well inside it, so that a trim moves nothing else. */
function strip() {
  const { video_id, start, end, reach } = state.chosen;
  const margin = Math.max((end - start) / 2, LEAST_MARGIN);
  const fitted = { video_id, start: Math.max(start - margin, 0), end: Math.min(end + margin, reach) };
  const suits =
    shown?.video_id === video_id &&
    lengthOf(shown) < 2 * lengthOf(fitted) &&
    (shown.start === 0 || shareIn(shown, start) > 0.05) &&
    (shown.end === reach || shareIn(shown, end) < 0.95);
  return (shown = suits ? shown : fitted);
}

view(() => {
  if (!state.chosen) return;
  const count = videoOf(state.chosen).available ? STILLS : 0;
  const times = Array.from({ length: count }, (_, index) => secondsIn(strip(), (index + 0.5) / STILLS).toFixed(1));
  const stills = times.map((time) => mediaUrl(state.chosen, "thumbnail", { time }));
  showList(byId("filmstrip"), "still", stills, String, (address, part) => (part().src ||= address));
});

view(() => {
  const { chosen, draft } = state;
  if (!chosen) return;
  const span = draft ?? chosen;
  placeIn(strip(), byId("kept"), span.start, span.end);
  for (const point of POINTS) {
    const range = !draft && !chosen.marked && chosen[`${point}_range`];
    placeIn(strip(), byId(point), span[point]);
    Object.assign(byId(point), {
      ariaValueNow: span[point],
      ariaValueMax: chosen.reach,
      ariaValueText: clock(span[point], 1),
    });
    byId(`${point}-range`).hidden = !range;
    if (range) placeIn(strip(), byId(`${point}-range`), ...range);
  }
});

view(() => {
  if (!state.chosen) return;
  const playhead = trimmer.querySelector(".playhead");
  placeIn(strip(), playhead, state.time);
  playhead.hidden = state.time < strip().start || state.time > strip().end;
});

onDrag(trimmer, ({ id: point }, pressed) => {
  if (!POINTS.includes(point)) return scrubbing(strip(), pressed, seek);
  const [seconds, width] = [state.chosen[point], lengthOf(strip())];
  return {
    move: ({ x }) => holdHandle(point, seconds + (x - pressed.x) * width), // from where it was gripped
    drop: releaseHandle,
    cancel: () => update({ draft: null }),
  };
});

for (const point of POINTS) {
  byId(point).addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    holdHandle(point, (state.draft ?? state.chosen)[point] + ARROWS[event.key] * (event.shiftKey ? 1 : 0.1));
  });
  byId(point).addEventListener("keyup", ({ key }) => key in ARROWS && releaseHandle());
  byId(point).addEventListener("blur", releaseHandle);
}
