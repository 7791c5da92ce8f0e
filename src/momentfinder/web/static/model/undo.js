// The one history of what the user did: marks, selects and trims. Each tab has its own, which outlasts a reload.
//
// An action has a `label` and the `steps` for the server. A trim also has a `retiming`: the moment in the viewer
// `from` before and `to` after, and the `hit` whose card shows it.

import { isSameSpan, spanOf, spell } from "../lib/spans.js";
import { notify } from "./notices.js";
import { enqueue } from "./queue.js";
import { state, update, view } from "./state.js";
import { applySteps } from "./steps.js";

const MOST_UNDOS = 200;

function retime({ from, to, hit }) {
  if (isSameSpan(state.chosen, from)) update({ chosen: to });
  if (!hit) return;
  const others = state.trims.filter(({ found, asked }) => !isSameSpan(found, hit.found) || asked !== hit.asked);
  update({ trims: [...others, { ...hit, ...spanOf(to) }] });
}

/** Returns the action that takes it back. */
function run({ label, steps, retiming }, told) {
  const { back } = applySteps(state, steps);
  if (retiming) retime(retiming);
  if (steps.length) enqueue(told, steps);
  update({ reassured: null });
  notify(told);
  return { label, steps: back, retiming: retiming && { ...retiming, from: retiming.to, to: retiming.from } };
}

export function perform(label, steps, retiming) {
  const back = run({ label, steps, retiming }, label);
  update({ undos: [...state.undos, back].slice(-MOST_UNDOS), redos: [] });
}

export function undo() {
  const action = state.undos.at(-1);
  if (!action) return notify("There is nothing to undo.");
  const again = run(action, `Undone: ${action.label}`);
  update({ undos: state.undos.slice(0, -1), redos: [...state.redos, again] });
}

export function redo() {
  const action = state.redos.at(-1);
  if (!action) return notify("There is nothing to redo.");
  const back = run(action, action.label);
  update({ redos: state.redos.slice(0, -1), undos: [...state.undos, back] });
}

/**
 * A second press takes a mark or a select away. But after a failure, or after a trim that it followed,
 * the user more likely wants to make sure of it. So that press is only answered, and the next one counts.
 */
export function isMakingSure(what, moment) {
  const { retiming, steps } = state.undos.at(-1) ?? {};
  const hasFollowed = moment === state.chosen && isSameSpan(retiming?.from, moment) && steps.length > 0;
  const press = `${what} ${spell(moment)}`;
  if (!(hasFollowed || state.saveFault || state.refreshFault) || state.reassured === press) return false;
  update({ reassured: press });
  notify(`It is already ${what}, with these times. Press again to take that back.`);
  return true;
}

export function restoreHistory() {
  const key = `history 1 ${state.library.id}`;
  update(JSON.parse(sessionStorage.getItem(key)) ?? {});
  // Back may wake a page that has missed all that was done in this tab since, and would undo the wrong thing.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  view(() => {
    const { trims, undos, redos } = state;
    sessionStorage.setItem(key, JSON.stringify({ trims, undos, redos }));
  });
}
