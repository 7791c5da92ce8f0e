// The tray of selects.

import { thumbnailUrl } from "../lib/api.js";
import { byId, onClick, reveal, showList } from "../lib/dom.js";
import { between, counted, totalLength } from "../lib/format.js";
import { showPicture } from "../lib/pictures.js";
import { isSameSpan, lengthOf } from "../lib/spans.js";
import { clearSelects, moveSelect, removeSelect } from "../model/selects.js";
import { state, update, view } from "../model/state.js";
import { videoOf, whyAway } from "../model/videos.js";
import { watch } from "./player.js";

const DRAGGED = "application/x-select";
const list = byId("selects");

function fillSelect(select, part, place) {
  const video = videoOf(select);
  part().ariaCurrent = isSameSpan(select, state.chosen);
  showPicture(part("picture"), video.available && thumbnailUrl(select));
  part("when").textContent = between(select);
  part("name").textContent = whyAway(video) || select.query || video.name;
  part("choose").title = video.name;
  part("choose").onclick = () => watch(select);
  part("remove").onclick = () => removeSelect(select);
  for (const [name, to] of [
    ["earlier", place - 1],
    ["later", place + 1],
  ]) {
    part(name).ariaDisabled = !state.selects[to];
    part(name).onclick = () => moveSelect(select.id, to);
  }
  part().ondragstart = ({ dataTransfer }) => dataTransfer.setData(DRAGGED, select.id);
  part().ondragover = (event) => event.preventDefault();
  part().ondrop = (event) => {
    event.preventDefault();
    if (event.dataTransfer.types.includes(DRAGGED)) moveSelect(event.dataTransfer.getData(DRAGGED), place);
  };
}

view(() => {
  const { selects, trayIsOpen } = state;
  const before = new Set(list.children);
  showList(list, "select", selects, ({ id }) => id, fillSelect);
  byId("tray").hidden = !selects.length || !trayIsOpen;
  reveal(
    [...list.children].find((row) => !before.has(row)),
    list,
  );
  byId("toggle-tray").hidden = !selects.length;
  byId("toggle-tray").ariaExpanded = trayIsOpen;
  byId("tray-count").textContent = counted(selects.length, "select");
  byId("tray-total").textContent = `· ${totalLength(selects, lengthOf)}`;
});

update({ trayIsOpen: matchMedia("(min-width: 901px) and (min-height: 640px)").matches });
onClick("toggle-tray", () => update({ trayIsOpen: !state.trayIsOpen }));
onClick("clear", () => {
  clearSelects();
  byId("undo").focus();
});
