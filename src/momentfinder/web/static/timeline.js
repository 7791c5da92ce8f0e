// The whole video: relevance, every occurrence, the marks and the playhead.

import { apiUrl, getJson, videoUrl } from "./api.js";
import { byId, element } from "./dom.js";
import { between, clock } from "./format.js";
import { seek } from "./player.js";
import { choose, on, parametersNamed, searchParameters, state } from "./state.js";
import { Strip } from "./strip.js";

const LOWEST_CEILING = 5; // a weak match must not fill the height
const strip = new Strip(byId("timeline"));
let occurrences = [];
let curveOf = null;

function showSpans() {
  const here = (moment) => moment.video_id === state.chosen.video_id;
  const band = (className, moment) => {
    const title = between([moment.start, moment.end]);
    const bar = element("i", { className, title, onpointerdown: (event) => event.stopPropagation() });
    bar.addEventListener("click", () => choose(moment, true));
    return strip.place(bar, moment.start, moment.end);
  };
  byId("occurrences").replaceChildren(
    ...occurrences.filter((moment) => here(moment) && !moment.marked).map((moment) => band("occurrence", moment)),
    ...state.answer.marks.filter(here).map((mark) => band(mark.right ? "right" : "wrong", mark)),
  );
}

async function showCurve() {
  const asked = (curveOf = { video_id: state.chosen.video_id });
  // The moment can be watched without its curve.
  const parameters = parametersNamed("q", "like", "untaught", "literal", "without", "after", "before");
  const curve = await getJson(videoUrl(asked, "relevance", parameters)).catch(() => null);
  if (!curve || asked !== curveOf) return;
  const ceiling = Math.max(LOWEST_CEILING, ...curve.values);
  const heights = curve.values.map((value) => 100 - (92 * Math.max(value + 1, 0)) / (ceiling + 1));
  const points = curve.times.map((time, index) => `L${1000 * strip.share(time)},${heights[index]}`);
  byId("curve").setAttribute("d", `M-9,109V${heights[0]}${points.join("")}H1009V109`);
}

const showChosenSpan = () => strip.place(byId("span"), state.chosen.start, state.chosen.end);

on("answer", async (answer) => {
  const parameters = searchParameters();
  [occurrences, curveOf] = [[], null];
  if (state.chosen) showCurve();
  else byId("curve").removeAttribute("d");
  const every = parameters.all ? answer : await getJson(apiUrl("search", { ...parameters, all: true })).catch(() => null);
  if (answer !== state.answer) return;
  occurrences = every?.moments ?? [];
  if (state.chosen) showSpans();
});
on("chosen", ({ moment }) => {
  strip.end = strip.root.ariaValueMax = moment.duration;
  showChosenSpan();
  showSpans();
  if (moment.video_id === curveOf?.video_id) return;
  byId("curve").removeAttribute("d");
  showCurve();
});
on("trimmed", showChosenSpan);
on("time", (seconds) => {
  strip.place(strip.root.querySelector(".playhead"), seconds);
  Object.assign(strip.root, { ariaValueNow: seconds.toFixed(1), ariaValueText: clock(seconds) });
});
strip.onDrag(seek);
