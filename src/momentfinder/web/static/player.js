import { between, byId, getJson, percent, videoUrl } from "./common.js";
import { onSeek, showCurve, showMoment, showTime } from "./timeline.js";

const PREVIEW_LEAD = 3;
const PREVIEW_SECONDS = 30;
const player = byId("player");
const unplayable = new Set(); // videos that this browser needs converted
let moment = null;
let wanted = null; // where to begin once the source has loaded, and whether to play
let preview = null; // the span of the video that the source holds, if it is a converted clip

function say(text) {
  byId("player-note").textContent = text;
  byId("player-note").hidden = !text;
}

function load(time, play) {
  wanted = { time, play };
  preview = null;
  if (unplayable.has(moment.video_id)) {
    const start = Math.max(Math.floor(time) - PREVIEW_LEAD, 0);
    preview = { start, end: Math.min(start + PREVIEW_SECONDS, moment.duration) };
  }
  say(preview ? "Converting a preview for this browser…" : "");
  player.src = preview
    ? videoUrl(moment, "clip", { ...preview, preview: true })
    : videoUrl(moment, "file", { from_zero: true });
}

function convertOrGiveUp() {
  if (!player.getAttribute("src")) return;
  if (preview) return say("This video cannot be played. It may have been moved or damaged.");
  unplayable.add(moment.video_id);
  load(player.currentTime || wanted.time, wanted.play);
}

export function stop() {
  player.removeAttribute("src");
  player.load();
}

export function watch(chosen, { query, level }, play) {
  moment = chosen;
  showMoment(moment);
  byId("name").textContent = moment.video;
  byId("times").textContent = between([moment.start, moment.end]);
  byId("ranges").textContent = moment.start_range
    ? `Starts ${between(moment.start_range)} and ends ${between(moment.end_range)} (${percent(level)} ranges)`
    : "";
  byId("download").href = videoUrl(moment, "clip", { start: moment.start, end: moment.end });
  byId("download").hidden = !moment.available;
  getJson(videoUrl(moment, "relevance", { q: query }))
    .then((curve) => moment === chosen && showCurve(curve))
    .catch(() => {}); // the moment can be watched without its curve
  if (moment.available) return load(moment.start, play);
  stop();
  say("This video is unplugged, moved or changed. Plug its drive in, or index it again.");
}

player.addEventListener("error", convertOrGiveUp);
player.addEventListener("loadedmetadata", () => {
  if (!player.videoWidth) return convertOrGiveUp(); // the browser knows only its sound
  say("");
  // A millisecond on, so that a rounded time does not show the frame before a cut.
  player.currentTime = wanted.time - (preview?.start ?? 0) + 0.001;
  if (wanted.play) player.play().catch(() => {}); // a browser may insist on its own play button
});
player.addEventListener("timeupdate", () => {
  if (player.readyState) showTime(player.currentTime + (preview?.start ?? 0));
});
player.addEventListener("ended", () => {
  if (preview && preview.end < moment.duration) load(preview.end, true);
});

onSeek((time) => {
  if (!moment.available) return;
  showTime(time);
  const loaded = player.readyState && (!preview || (preview.start <= time && time <= preview.end));
  if (loaded) player.currentTime = time - (preview?.start ?? 0);
  else load(time, !player.paused);
});
