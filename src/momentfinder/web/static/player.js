// Playback on the video's own clock, whether the browser plays the file or a converted piece of it.

import { mediaUrl, requireReady } from "./api.js";
import { byId, setIcon } from "./dom.js";
import { clamp, clock } from "./format.js";
import { emit } from "./state.js";

const PREVIEW_LEAD = 3;
const PREVIEW_SECONDS = 30;
const NUDGE = 0.001; // so that a rounded time does not show the frame before a cut
const player = byId("player");
const unplayable = new Set(); // videos that this browser needs converted
let video = null;
let preview = null; // the span of the video that the source holds, if it is a converted piece
let time = 0;
let playing = false; // what the user wants, which outlasts a change of source
let pauseAt = Infinity;

export const currentTime = () => time;

const offset = () => preview?.start ?? 0;
const holds = (seconds) => !player.error && (!preview || (preview.start <= seconds && seconds <= preview.end));

function say(text) {
  Object.assign(byId("player-note"), { textContent: text, hidden: !text });
}

function showTime(seconds) {
  time = seconds;
  byId("clock").textContent = `${clock(time, 1)} / ${clock(video.duration)}`;
  emit("time", time);
}

function showPlaying(wanted) {
  playing = wanted;
  byId("play").ariaLabel = playing ? "Pause" : "Play";
  setIcon(byId("play"), playing ? "pause" : "play");
}

function setPlaying(wanted) {
  showPlaying(wanted);
  if (!wanted) player.pause();
  else if (player.readyState) player.play().catch((error) => error.name === "NotAllowedError" && showPlaying(false));
}

function load() {
  const start = Math.max(Math.floor(time) - PREVIEW_LEAD, 0);
  preview = unplayable.has(video.video_id) || video.joined ? { start, end: Math.min(start + PREVIEW_SECONDS, video.duration) } : null;
  say(preview ? "Converting a preview for this browser…" : "");
  player.src = preview
    ? mediaUrl(video, "clip", { ...preview, preview: true })
    : mediaUrl(video, "file", { from_zero: true });
}

/** A player does not say why it failed, so ask the server before blaming the format. */
async function recover() {
  const source = player.getAttribute("src");
  if (!source) return;
  const fault = await requireReady(preview ? source : mediaUrl(video, "file")).then(() => null, (error) => error);
  if (source !== player.getAttribute("src")) return;
  if (fault || preview) {
    showPlaying(false);
    return say(fault?.message ?? "This browser cannot play this video, even converted.");
  }
  unplayable.add(video.video_id);
  load();
}

export function stop() {
  video = null;
  showPlaying(false);
  player.removeAttribute("src");
  player.load();
}

/** While `dragging`, no new piece is converted: that waits until the pointer is let go. */
export function seek(seconds, dragging = false) {
  pauseAt = Infinity;
  showTime(clamp(seconds, 0, video.duration));
  if (!video.available) return;
  if (!player.getAttribute("src") || (!holds(time) && !dragging)) load();
  else if (holds(time) && player.readyState) player.currentTime = time - offset() + NUDGE;
}

/** Go to a moment's start. If it plays, it pauses at its end. */
export function watch(moment, play) {
  if (moment.video_id !== video?.video_id || moment.joined !== video.joined) stop();
  video = moment;
  seek(moment.start);
  if (!moment.available) return say("This video is unplugged, moved or changed. Plug its drive in, or index it again.");
  pauseAt = moment.end;
  setPlaying(play);
}

export function togglePlay() {
  if (!video?.available) return;
  if (!playing && time >= video.duration - 0.05) seek(0);
  else if (player.error) load();
  setPlaying(!playing);
}

export const pause = () => setPlaying(false);

function follow() {
  if (!video || player.paused || player.seeking || !player.readyState || !holds(time)) return;
  showTime(player.currentTime + offset());
  if (time < pauseAt - 0.03) return;
  pauseAt = Infinity;
  pause();
}

function followEachFrame() {
  follow();
  if (!player.paused) requestAnimationFrame(followEachFrame);
}

player.addEventListener("error", recover);
player.addEventListener("loadedmetadata", () => {
  if (!player.videoWidth) return recover(); // the browser knows only its sound
  say("");
  player.currentTime = time - offset() + NUDGE;
  setPlaying(playing);
});
player.addEventListener("play", () => {
  showPlaying(true); // a headset's button, too, can start and pause it
  followEachFrame();
});
player.addEventListener("pause", () => player.paused && player.readyState && !player.ended && showPlaying(false));
player.addEventListener("timeupdate", follow);
player.addEventListener("ended", () => {
  if (!playing || !preview || preview.end >= video.duration) return showPlaying(false);
  showTime(preview.end);
  load();
});
player.addEventListener("click", togglePlay);
byId("play").addEventListener("click", togglePlay);
byId("mute").addEventListener("click", () => {
  byId("mute").ariaPressed = player.muted = !player.muted;
  setIcon(byId("mute"), player.muted ? "muted" : "sound");
});
byId("enlarge").hidden = !document.fullscreenEnabled;
byId("enlarge").addEventListener("click", () =>
  document.fullscreenElement ? document.exitFullscreen() : byId("screen").requestFullscreen(),
);
