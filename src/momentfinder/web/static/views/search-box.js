// The sentence, and the example beside it.

import { photoUrl, thumbnailUrl } from "../lib/api.js";
import { byId, onClick } from "../lib/dom.js";
import { readSpelt } from "../lib/spans.js";
import { isAsking } from "../model/answers.js";
import { placeName } from "../model/scope.js";
import { changeSearch } from "../model/search.js";
import { state, update, view } from "../model/state.js";

const box = byId("query");
const hasKeyboard = matchMedia("(pointer: fine)").matches;
let hasOpened = false;

export function searchOnly(video) {
  changeSearch({ in: video.video_id });
  if (!isAsking()) box.focus();
}

view(() => {
  if (box.value !== state.typed) box.value = state.typed;
});

view(() => {
  if (!state.search) return;
  const { q, like, in: place } = state.search;
  document.title = q ? `${q} – momentfinder` : "momentfinder";
  box.placeholder = like ? "Like this picture" : place ? `Describe a moment in ${placeName()}` : "Describe a moment";
  byId("example").hidden = !like;
  if (like) byId("example").querySelector("img").src = readSpelt(like) ? thumbnailUrl(readSpelt(like)) : photoUrl(like);
  if (!hasOpened && hasKeyboard && !location.search && document.activeElement === document.body) box.focus();
  hasOpened = true;
});

box.addEventListener("input", () => update({ typed: box.value }));
byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  changeSearch();
  if (!hasKeyboard) box.blur(); // or the keyboard on the screen would hide the answer
});
onClick("example", () => {
  changeSearch({ like: "" });
  box.focus();
});
