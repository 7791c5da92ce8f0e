// The bar at the foot of the page: undo, what has just happened, and what is not saved yet.

import { byId, onClick, showList, showText } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { discard, sync, unsavedEdits } from "../model/queue.js";
import { state, view } from "../model/state.js";
import { redo, undo } from "../model/undo.js";

const SAVED = "Your marks and selects are in the library.";
const WAITING = "This browser keeps these changes, also through a reload, and sends them in this order.";

/** What is still wrong, for as long as it is. */
function trouble() {
  const { saveFault, readFault, refreshFault, libraryFault, library } = state;
  if (saveFault) return `Not saved yet. ${saveFault.message}`;
  if (refreshFault) return `The hits are not up to date. ${refreshFault.message}`;
  if (library && libraryFault) return libraryFault.message;
  return readFault && `Your marks and selects cannot be read. ${readFault.message}`;
}

view(() => {
  const text = [state.notice?.text, trouble()].filter(Boolean).join(" ");
  if (byId("notice").textContent !== text) byId("notice").textContent = text;
  byId("notice").classList.toggle("failed", Boolean(state.notice?.failed || trouble()));
});

view(() => {
  for (const [id, verb, actions] of [
    ["undo", "Undo", state.undos],
    ["redo", "Redo", state.redos],
  ]) {
    byId(id).ariaDisabled = !actions.length;
    byId(id).title = actions.length ? `${verb}: ${actions.at(-1).label}` : verb;
  }
});

view(() => {
  const [edits, { saveFault }] = [unsavedEdits(), state];
  const status = !edits.length ? "saved" : saveFault ? "failed" : "saving";
  byId("saving").dataset.status = status;
  byId("saving").lastElementChild.textContent = {
    saved: "Saved",
    saving: `Saving ${edits.length}…`,
    failed: `${edits.length} not saved`,
  }[status];
  byId("queue-title").textContent = edits.length
    ? `Not saved yet: ${counted(edits.length, "change")}`
    : "Everything is saved";
  byId("queue-text").textContent = edits.length ? WAITING : SAVED;
  showText(byId("queue-fault"), saveFault?.message);
  showList(
    byId("queue"),
    "line",
    edits,
    ({ id }) => id,
    ({ label }, part) => (part().textContent = label),
  );
  byId("queue-tools").hidden = status !== "failed";
  byId("discard").hidden = !saveFault?.isRefusal;
});

onClick("undo", undo);
onClick("redo", redo);
onClick("saving", () => byId("queue-dialog").showModal());
onClick("resend", sync);
onClick("discard", () => discard(unsavedEdits()[0]));
