// Selects: moments kept from any search, in the order of the edit.

import { between, counted } from "../lib/format.js";
import { isSameSpan, spanOf } from "../lib/spans.js";
import { enqueue, newId } from "./queue.js";
import { state } from "./state.js";
import { isMakingSure, perform } from "./undo.js";
import { videoOf } from "./videos.js";

export const selectOn = (moment) => state.selects.find((select) => isSameSpan(select, moment));

export const removeSelect = (select) =>
  perform(`Removed the select ${between(select)}.`, [{ do: "unselect", id: select.id }]);

/** Keep a moment or, if it is kept already, let it go. */
export function toggleSelect(moment) {
  const old = selectOn(moment);
  if (old) return isMakingSure("selected", moment) || removeSelect(old);
  const { said, shown } = moment;
  const select = { id: newId(), ...spanOf(moment), video: videoOf(moment).video, query: state.search.q, said, shown };
  perform(`Selected ${between(select)}.`, [{ do: "select", select }]);
}

export function moveSelect(id, place) {
  if (!state.selects[place] || state.selects[place].id === id) return;
  const before = state.selects.filter((select) => select.id !== id)[place]?.id ?? null;
  perform(`Moved a select to place ${place + 1}.`, [{ do: "move", id, before }]);
}

export function clearSelects() {
  const steps = state.selects.map(({ id }) => ({ do: "unselect", id }));
  perform(`Removed ${counted(steps.length, "select")}.`, steps);
}

function heldByBrowser() {
  try {
    const { version, selects } = JSON.parse(localStorage.getItem("selects"));
    return version === 1 ? selects : [];
  } catch {
    return [];
  }
}

/** Earlier releases kept selects in the browser. Their ids come from their times, so two tabs add each once. */
export function takeOverSelects() {
  const steps = heldByBrowser().map(({ video_id, video, start, end, said, search }) => {
    const id = [video_id, ...[start, end].map((seconds) => Math.round(1000 * seconds))].join("-");
    return { do: "select", select: { id, video_id, video, start, end, said, query: search?.q } };
  });
  if (!steps.length) return;
  enqueue(`Moved ${counted(steps.length, "select")} from this browser to the library.`, steps);
  localStorage.removeItem("selects");
}
