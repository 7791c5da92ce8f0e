// The dialog that chooses one folder or one video to search in.

import { getJson } from "../lib/api.js";
import { byId, setIcon, showList, showText } from "../lib/dom.js";
import { counted, lasting } from "../lib/format.js";
import { changeSearch } from "../model/search.js";
import { state } from "../model/state.js";

const MOST_LISTED = 100; // of folders, and of videos
const [dialog, filter] = [byId("place-dialog"), byId("place-filter")];

let listed = null; // resolves once the list fits what was typed

async function placesNamed(name) {
  const parameters = { name, top: MOST_LISTED };
  const [folders, files] = await Promise.all(["folders", "videos"].map((route) => getJson(route, parameters)));
  const videos = new Map(files.map((file) => [file.video_id, file])); // a copy is the same place
  const everywhere = name ? [] : [{ id: "", name: "All videos", videos: state.library.videos }];
  const places = [
    ...[...everywhere, ...folders].map((each) => ({ ...each, icon: "folder", facts: counted(each.videos, "video") })),
    ...[...videos.values()].map(({ video_id, video, folder, duration }) => ({
      id: video_id,
      icon: "film",
      name: video,
      facts: `${folder} · ${lasting(duration)}`,
    })),
  ];
  const hasMore = Math.max(folders.length, files.length) === MOST_LISTED;
  const note = places.length
    ? hasMore && "To find others, type a part of the name."
    : "No folder or video has that name.";
  return { places, note };
}

function fillPlace({ id, icon, name, facts }, part) {
  setIcon(part(), icon);
  part("name").textContent = name;
  part("facts").textContent = facts;
  part("choose").ariaCurrent = id === (state.search.in ?? "");
  part("choose").onclick = () => {
    dialog.close();
    changeSearch({ in: id });
  };
}

async function showPlaces() {
  const typed = filter.value;
  const { places = [], note } = await placesNamed(typed.trim()).catch(({ message }) => ({ note: message }));
  if (typed !== filter.value) return;
  showList(byId("places"), "place", places, ({ id }) => id, fillPlace);
  showText(byId("places-note"), note);
}

export function openPlaces() {
  filter.value = "";
  filter.autofocus = matchMedia("(pointer: fine)").matches;
  byId("places").replaceChildren();
  listed = showPlaces();
  dialog.showModal();
}

filter.addEventListener("input", () => (listed = showPlaces()));
filter.addEventListener("keydown", async (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // or it would press the chip that gets the focus back
  await listed;
  if (dialog.open) byId("places").querySelector("button")?.click();
});
