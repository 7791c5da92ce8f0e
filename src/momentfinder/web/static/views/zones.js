// The dialog in which zones are drawn on a frame. A zone is left, top, right and bottom, as shares of the picture.

import { getJson, mediaUrl } from "../lib/api.js";
import { byId, element, onClick, showList } from "../lib/dom.js";
import { onDrag } from "../lib/drag.js";
import { clamp } from "../lib/format.js";
import { showBox } from "../lib/pictures.js";
import { listing } from "../model/days.js";
import { complain } from "../model/notices.js";
import { pause } from "../model/playback.js";
import { placeName } from "../model/scope.js";
import { changeSearch } from "../model/search.js";
import { state } from "../model/state.js";
import { videoOf } from "../model/videos.js";

const SMALLEST = 0.02;
const KEY_STEP = 0.02;
const FRAME_SIDE = 960;
const MOST_VIDEOS = 200;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let zones = []; // the dialog's own, until they are applied
let videos = new Map(); // whose frames it offers, by id

export const zonesOf = (search) => search.zone.map((zone) => zone.split(",").map(Number));

function moved([left, top, right, bottom], byX, byY) {
  const [x, y] = [clamp(byX, -left, 1 - right), clamp(byY, -top, 1 - bottom)];
  return [left + x, top + y, right + x, bottom + y];
}

const resized = ([left, top, right, bottom], x, y) => [
  left,
  top,
  clamp(right + x, left + SMALLEST, 1),
  clamp(bottom + y, top + SMALLEST, 1),
];

const spanning = (one, other) =>
  [Math.min, Math.max]
    .flatMap((pick) => [pick(one.x, other.x), pick(one.y, other.y)])
    .map((share) => clamp(share, 0, 1));

const isLargeEnough = ([left, top, right, bottom]) => Math.min(right - left, bottom - top) >= SMALLEST / 2;

function fillZone(zone, part, index) {
  const [left, top, right, bottom] = zone.map((share) => Math.round(100 * share));
  showBox(part(), zone);
  part().ariaLabel = `Zone ${index + 1}: ${left} to ${right}% across, ${top} to ${bottom}% down`;
  part("remove").onclick = () => remove(index);
  part().onkeydown = (event) => {
    const arrow = ARROWS[event.key]?.map((sign) => sign * KEY_STEP);
    if (arrow) showZones(zones.with(index, (event.shiftKey ? resized : moved)(zone, ...arrow)));
    else if (["Delete", "Backspace"].includes(event.key)) remove(index);
    else return;
    event.preventDefault();
  };
}

function showZones(changed) {
  zones = changed;
  showList(byId("zones"), "zone", zones, (_, index) => index, fillZone);
}

function remove(index) {
  byId("add-zone").focus();
  showZones(zones.toSpliced(index, 1));
}

const option = (value, text) => element("option", { value, text });

/** A zone belongs to one camera's view, so the search is confined to the frame's folder unless the user says otherwise. */
function showFrame() {
  const video = videos.get(byId("zone-video").value);
  const time = video.video_id === state.chosen?.video_id ? state.time : video.duration / 2;
  byId("zone-frame").src = mediaUrl(video, "thumbnail", { time: time.toFixed(1), side: FRAME_SIDE });
  const places = new Map([
    ...(state.search.in ? [[state.search.in, placeName()]] : []),
    [video.folder_id, video.folder],
    ["", "all videos"],
    [video.video_id, video.name],
  ]);
  byId("zone-place").replaceChildren(...[...places].map(([id, name]) => option(id, name)));
}

function offer(more) {
  for (const video of more) {
    if (!video.available || videos.has(video.video_id)) continue;
    videos.set(video.video_id, video);
    byId("zone-video").append(option(video.video_id, video.name));
  }
}

/** It opens at once with the videos on show, and the others follow. */
export async function openZones() {
  const others = getJson("videos", { in: state.search.in, top: MOST_VIDEOS }).catch(() => []);
  videos = new Map();
  byId("zone-video").replaceChildren();
  offer(state.chosen ? [videoOf(state.chosen)] : (listing()?.days?.[0]?.files ?? []));
  if (videos.size) others.then(offer);
  else offer(await others);
  if (!videos.size) return complain({ message: "No video is at hand to draw a zone on." });
  pause();
  showFrame();
  showZones(zonesOf(state.search));
  byId("zones-dialog").showModal();
}

onDrag(byId("canvas"), (target, pressed) => {
  if (target.closest("button")) return;
  const [before, held] = [zones, target.closest(".zone")?.dataset.key];
  const drawn = ({ x, y }) =>
    held
      ? before.with(held, moved(before[held], x - pressed.x, y - pressed.y))
      : [...before, spanning(pressed, { x, y })];
  return {
    move: (place) => showZones(drawn(place)),
    drop: (place) => showZones(drawn(place).filter(isLargeEnough)),
    cancel: () => showZones(before),
  };
});
onClick("add-zone", () => {
  showZones([...zones, [0.3, 0.3, 0.7, 0.7]]);
  byId("zones").lastElementChild.focus();
});
onClick("clear-zones", () => showZones([]));
byId("zone-video").addEventListener("change", showFrame);
byId("zones-form").addEventListener("submit", () => {
  const zone = zones.map((each) => each.map((share) => Number(share.toFixed(3))).join());
  changeSearch({ zone, ...(zone.length && { in: byId("zone-place").value }) });
});
