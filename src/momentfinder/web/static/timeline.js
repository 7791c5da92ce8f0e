import { byId, clock } from "./common.js";

const WIDTH = 1000;
const LOWEST_CEILING = 5; // a weak match must not fill the height
const timeline = byId("timeline");
let duration = 1;
let now = 0;

const across = (seconds) => (WIDTH * seconds) / duration;

function band(id, span) {
  byId(id).setAttribute("x", span ? across(span[0]) : 0);
  byId(id).setAttribute("width", span ? Math.max(across(span[1] - span[0]), 3) : 0);
}

export function showMoment(moment) {
  duration = moment.duration;
  band("span", [moment.start, moment.end]);
  band("start-range", moment.start_range);
  band("end-range", moment.end_range);
  byId("key-range").hidden = !moment.start_range;
  byId("curve").removeAttribute("d");
  byId("length").textContent = clock(duration);
  timeline.ariaValueMax = duration;
  showTime(moment.start);
}

export function showCurve({ times, values }) {
  const ceiling = Math.max(LOWEST_CEILING, ...values);
  const heights = values.map((value) => 82 - (74 * Math.max(value + 1, 0)) / (ceiling + 1));
  const points = times.map((time, index) => `L${across(time)},${heights[index]}`);
  byId("curve").setAttribute("d", `M0,${heights[0]}${points.join("")}H${WIDTH}`);
}

export function showTime(seconds) {
  now = seconds;
  for (const end of ["x1", "x2"]) byId("playhead").setAttribute(end, across(seconds));
  timeline.ariaValueNow = seconds.toFixed(1);
  timeline.ariaValueText = clock(seconds);
}

export function onSeek(seek) {
  const go = (seconds) => seek(Math.min(Math.max(seconds, 0), duration));
  timeline.addEventListener("click", ({ clientX }) => {
    const { left, width } = timeline.getBoundingClientRect();
    go((duration * (clientX - left)) / width);
  });
  timeline.addEventListener("keydown", (event) => {
    const step = event.shiftKey ? 10 : 1;
    const target = { ArrowLeft: now - step, ArrowRight: now + step, Home: 0, End: duration }[event.key];
    if (target === undefined) return;
    event.preventDefault();
    go(target);
  });
}
