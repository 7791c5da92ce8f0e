// The picture, what is drawn over it, and the buttons under it.

import { byId, onClick, setIcon, showList, showText } from "../lib/dom.js";
import { clock, later, timeOfDay } from "../lib/format.js";
import { showBox } from "../lib/pictures.js";
import { isPlayheadInside } from "../model/moments.js";
import { seek, togglePlay } from "../model/playback.js";
import { open } from "../model/search.js";
import { state, view } from "../model/state.js";
import { videoOf } from "../model/videos.js";
import { zonesOf } from "./zones.js";

const player = byId("player");

/** On a phone, the player may be out of sight. */
export function watch(span) {
  open(span);
  byId("stage").scrollIntoView({ block: "nearest" });
}

const WAYS_BACK = {
  gone: "This video is no longer in the library. If you index it again, its marks and selects come back with it.",
  unplugged: "This video’s drive is unplugged, or its folder has moved. Plug the drive in, or index the new folder.",
  missing: "This video was moved or deleted. If it was moved, index its new folder.",
  changed: "This video has changed since it was indexed. Index it again.",
};

view(() => {
  if (!state.chosen) return;
  const video = videoOf(state.chosen);
  byId("name").textContent = byId("name").title = video.name;
  showText(byId("player-note"), WAYS_BACK[video.state] ?? state.playerNote);
  byId("play").ariaLabel = state.playing ? "Pause" : "Play";
  setIcon(byId("play"), state.playing ? "pause" : "play");
  showList(byId("player-zones"), "outline", zonesOf(state.search), String, (zone, part) => showBox(part(), zone));
});

view(() => {
  const { chosen, time } = state;
  if (!chosen) return;
  byId("clock").textContent = `${clock(time, 1)} / ${clock(chosen.reach)}`;
  showText(byId("wall-clock"), chosen.at && timeOfDay(later(chosen.at, time - chosen.start)));
  showBox(byId("player-box"), isPlayheadInside() && chosen.box);
});

onClick("player", togglePlay);
onClick("play", togglePlay);
onClick("back", () => seek(state.time - 1));
onClick("forward", () => seek(state.time + 1));
onClick("mute", () => {
  byId("mute").ariaPressed = player.muted = !player.muted;
  setIcon(byId("mute"), player.muted ? "muted" : "sound");
});
byId("enlarge").hidden = !document.fullscreenEnabled;
onClick("enlarge", () => (document.fullscreenElement ? document.exitFullscreen() : byId("screen").requestFullscreen()));
