// The chosen moment: its times and its words, and what can be done with it.

import { mediaUrl, requireReady } from "../lib/api.js";
import { byId, element, onClick, showText } from "../lib/dom.js";
import { between, percent, wallTime } from "../lib/format.js";
import { lengthOf } from "../lib/spans.js";
import { markOn } from "../model/marks.js";
import { isPlayheadInside } from "../model/moments.js";
import { complain, notify } from "../model/notices.js";
import { searchLike } from "../model/search.js";
import { toggleSelect } from "../model/selects.js";
import { state, view } from "../model/state.js";
import { setPoint } from "../model/trimming.js";
import { isGone, videoOf } from "../model/videos.js";
import { showPressed, wordsOf } from "./cards.js";
import { judge } from "./naming.js";
import { searchOnly } from "./search-box.js";

function rangeWords({ start_range, end_range, marked }) {
  if (!start_range || marked || !state.answer?.level) return "";
  const [starts, ends] = [start_range, end_range].map(([start, end]) => between({ start, end }));
  return `${percent(state.answer.level)} ranges: starts ${starts}, ends ${ends}`;
}

async function download() {
  const { start, end } = state.chosen;
  const href = mediaUrl(state.chosen, "clip", { start, end });
  notify("Cutting the clip…");
  await requireReady(href);
  element("a", { href, download: "" }).click();
  notify("The clip is in your downloads.");
}

view(() => {
  const { chosen, draft, search } = state;
  byId("viewer").hidden = !chosen;
  if (!chosen) return;
  const video = videoOf(chosen);
  byId("viewer").classList.toggle("gone", isGone(video));
  byId("times").textContent = between(draft ?? chosen);
  byId("length").textContent = [`${lengthOf(draft ?? chosen).toFixed(1)} s`, wallTime(chosen.at)]
    .filter(Boolean)
    .join(" · ");
  showText(byId("words"), wordsOf(chosen));
  showPressed(byId, chosen, markOn(chosen));
  byId("right").querySelector("span").textContent = search.q ? "Right" : "Mark";
  byId("only").disabled = search.in === chosen.video_id;
  byId("download").disabled = !video.available;
});

view(() => {
  if (!state.chosen) return;
  const isElsewhere = !state.draft && !isPlayheadInside();
  byId("aside").textContent = isElsewhere
    ? "The playhead is outside it. Set in and out for a new moment."
    : rangeWords(state.chosen);
  byId("aside").classList.toggle("ranges", !isElsewhere);
});

onClick("set-in", () => setPoint("start"));
onClick("set-out", () => setPoint("end"));
onClick("right", () => judge(state.chosen, true));
onClick("wrong", () => judge(state.chosen, false));
onClick("keep", () => toggleSelect(state.chosen));
onClick("more", () => searchLike(state.chosen));
onClick("only", () => searchOnly(state.chosen));
onClick("download", () => download().catch(complain));
