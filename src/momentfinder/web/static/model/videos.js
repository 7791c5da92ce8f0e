// What is known of the videos that the page shows. A library may hold too many for the page to know them all.

import { getJson } from "../lib/api.js";
import { state, update } from "./state.js";

const IDS_AT_ONCE = 150; // they travel in the address
const UNKNOWN = { duration: 0, available: false };
const WHY_AWAY = { unplugged: "Unplugged", missing: "Missing", changed: "Changed", gone: "Not in the library" };

/** Of the video of a hit, a mark or a select. It has no `state` until it has been looked up. */
export const videoOf = ({ video_id, video }) => ({
  ...UNKNOWN,
  video_id,
  video,
  name: video || "A video that has left the library",
  ...state.videosById.get(video_id),
});

export const isKnown = ({ video_id }) => state.videosById.has(video_id);

export const isGone = (video) => video.state === "gone";

/** In a word, why it cannot be played. */
export const whyAway = (video) => WHY_AWAY[video.state] ?? "";

export function remember(videos) {
  const news = videos.filter((each) => JSON.stringify(each) !== JSON.stringify(state.videosById.get(each.video_id)));
  if (news.length) update({ videosById: new Map([...state.videosById, ...news.map((each) => [each.video_id, each])]) });
}

/** Ask the server how it stands with the videos of these spans. */
export async function lookUp(spans) {
  const ids = [...new Set(spans.map(({ video_id }) => video_id))];
  while (ids.length) {
    const asked = ids.splice(0, IDS_AT_ONCE);
    const held = new Map((await getJson("videos", { id: asked })).map((video) => [video.video_id, video]));
    remember(asked.map((video_id) => held.get(video_id) ?? { video_id, state: "gone" }));
  }
}
