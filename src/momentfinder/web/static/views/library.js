// The library before any search: its videos by day.

import { thumbnailUrl } from "../lib/api.js";
import { byId, onClick, showList, showText } from "../lib/dom.js";
import { amount, clock, dayName, timeOfDay } from "../lib/format.js";
import { showPicture } from "../lib/pictures.js";
import { isAsking } from "../model/answers.js";
import { listing, showMoreDays, showMoreVideos, VIDEOS_AT_ONCE } from "../model/days.js";
import { wholeOf } from "../model/moments.js";
import { open } from "../model/search.js";
import { state, view } from "../model/state.js";
import { remember, whyAway } from "../model/videos.js";
import { searchOnly } from "./search-box.js";

const TILE_SIDE = 480;
let opened = null; // the tile that was last pressed

function fillTile(video, part) {
  showPicture(part("picture"), video.available && thumbnailUrl(wholeOf(video), TILE_SIDE));
  part("length").textContent = clock(video.duration);
  part("name").textContent = part("choose").title = video.video;
  part("facts").textContent = [video.at && timeOfDay(video.at), video.folder].filter(Boolean).join(" · ");
  showText(part("state"), video.state === "not transcribed" ? "Speech not indexed yet" : whyAway(video));
  part("choose").onclick = () => {
    opened = part("choose");
    remember([video]);
    open(wholeOf(video));
    requestAnimationFrame(() => {
      scrollTo(0, 0);
      byId("screen").focus({ preventScroll: true });
    });
  };
  part("only").onclick = () => searchOnly(video);
}

function fillDay(day, part) {
  const more = Math.min(day.videos - day.files.length, VIDEOS_AT_ONCE);
  part("date").textContent = dayName(day.day, "long");
  part("amount").textContent = amount(day);
  showList(part("tiles"), "tile", day.files, ({ folder, video }) => `${folder}/${video}`, fillTile);
  showText(part("unfold"), more > 0 && `Show ${more} more`);
  part("unfold").onclick = () => showMoreVideos(day);
}

view(() => {
  const { days, videos } = listing() ?? {};
  if (!days) return;
  byId("holdings").textContent = amount(listing());
  showList(byId("days"), "day", days, ({ day }) => day, fillDay);
  byId("more-days").hidden = days.reduce((sum, day) => sum + day.videos, 0) >= videos;
});

// Back from a video, the user goes on from its tile.
view(() => {
  if (state.chosen || isAsking()) return;
  const tile = opened;
  opened = null;
  requestAnimationFrame(() => document.activeElement.closest("header") || tile?.focus());
});

onClick("more-days", showMoreDays);
