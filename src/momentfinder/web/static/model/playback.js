// Playback on the video's own clock, whether the browser plays the file or a converted piece of it.

import { mediaUrl, requireReady, thumbnailUrl } from "../lib/api.js";
import { byId } from "../lib/dom.js";
import { clamp } from "../lib/format.js";
import { state, update, view } from "./state.js";
import { videoOf } from "./videos.js";

const PREVIEW_LEAD = 3;
const PREVIEW_SECONDS = 30;
const NUDGE = 0.001; // so that a rounded time does not show the frame before a cut
const player = byId("player");
const unplayable = new Set(); // videos that this browser needs converted
let source = null; // what the player holds: a `video_id`, its `reach`, and the span of a converted `piece`
let pauseAt = Infinity;
let isGlimpse = false; // the playhead stands in a moment's middle, and the user has not moved it

const offset = () => source.piece?.start ?? 0;
const holds = (seconds) =>
  source && !player.error && (!source.piece || (source.piece.start <= seconds && seconds <= source.piece.end));

/** `state.playing` is what the user wants, which outlasts a change of source. */
function setPlaying(playing) {
  update({ playing });
  if (!playing) player.pause();
  else if (player.readyState)
    player.play().catch(({ name }) => name === "NotAllowedError" && update({ playing: false }));
}

function load() {
  const { video_id, reach } = state.chosen;
  const start = Math.max(Math.floor(state.time) - PREVIEW_LEAD, 0);
  const crossesFiles = reach > videoOf(state.chosen).duration + 0.01;
  const piece = (unplayable.has(video_id) || crossesFiles) && { start, end: Math.min(start + PREVIEW_SECONDS, reach) };
  source = { video_id, reach, piece: piece || null };
  update({ playerNote: piece ? "Converting a preview for this browser…" : "" });
  if (!player.readyState) player.poster = thumbnailUrl(state.chosen); // until there is a frame
  player.src = piece
    ? mediaUrl(source, "clip", { ...piece, preview: true })
    : mediaUrl(source, "file", { from_zero: true });
}

/** A player does not say why it failed, so ask the server before blaming the format. */
async function recover() {
  const failed = source;
  if (!failed) return;
  const fault = await requireReady(failed.piece ? player.src : mediaUrl(failed, "file")).then(
    () => null,
    (why) => why,
  );
  if (failed !== source) return;
  if (fault || failed.piece) {
    return update({
      playing: false,
      playerNote: fault?.message ?? "This browser cannot play this video, even converted.",
    });
  }
  unplayable.add(failed.video_id);
  if (!isGlimpse) return load();
  stop();
  cue(state.chosen, false); // so that the piece which is converted is the one that will be played
}

export function stop() {
  source = null;
  update({ playing: false, playerNote: "" });
  player.removeAttribute("src");
  player.removeAttribute("poster");
  player.load();
}

/** While `dragging`, no new piece is converted: that waits until the pointer is let go. */
export function seek(seconds, { dragging = false } = {}) {
  [pauseAt, isGlimpse] = [Infinity, false];
  update({ time: clamp(seconds, 0, state.chosen.reach) });
  if (!videoOf(state.chosen).available) return;
  if (!source || (!holds(state.time) && !dragging)) load();
  else if (holds(state.time) && player.readyState) player.currentTime = state.time - offset() + NUDGE;
}

/** Go to a moment's start. If it plays, it pauses at its end. */
export function cue(moment, play) {
  if (moment.video_id !== source?.video_id || Math.abs(moment.reach - source.reach) > 0.01) stop();
  seek(moment.start);
  pauseAt = moment.end;
  if (source) setPlaying(play);
}

/** Show the chosen moment's middle, as its card does: at its start there is often nothing to see yet. */
export function glimpse() {
  const middle = (state.chosen.start + state.chosen.end) / 2;
  if (!holds(middle)) return; // it is not worth converting another piece for
  seek(middle);
  isGlimpse = true;
}

export function togglePlay() {
  if (!source) return;
  if (isGlimpse) return cue(state.chosen, true);
  if (!state.playing && state.time >= state.chosen.reach - 0.05) seek(0);
  else if (player.error) load();
  setPlaying(!state.playing);
}

export const pause = () => setPlaying(false);

function follow() {
  if (player.paused || player.seeking || !player.readyState || !holds(state.time)) return;
  update({ time: player.currentTime + offset() });
  if (state.time < pauseAt - 0.03) return;
  pauseAt = Infinity;
  pause();
}

function followEachFrame() {
  follow();
  if (!player.paused) requestAnimationFrame(followEachFrame);
}

// A drive may be unplugged, or come back, while its video is in the viewer.
view(() => {
  const isAtHand = Boolean(state.chosen && videoOf(state.chosen).available);
  if (isAtHand && !source) load();
  else if (!isAtHand && source) stop();
});

player.addEventListener("error", recover);
player.addEventListener("loadedmetadata", () => {
  if (!player.videoWidth) return recover(); // the browser knows only its sound
  update({ playerNote: "" });
  player.currentTime = state.time - offset() + NUDGE;
  setPlaying(state.playing);
});
player.addEventListener("seeked", () => player.removeAttribute("poster"));
player.addEventListener("play", () => {
  if (!player.paused) update({ playing: true }); // a headset's button, too, can start and pause it
  followEachFrame();
});
player.addEventListener(
  "pause",
  () => player.paused && player.readyState && !player.ended && update({ playing: false }),
);
player.addEventListener("timeupdate", follow);
player.addEventListener("ended", () => {
  if (!state.playing || !source.piece || source.piece.end >= source.reach) return update({ playing: false });
  update({ time: source.piece.end });
  load();
});
