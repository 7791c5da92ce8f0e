// The keyboard. A dialog and a text box keep their keys, and so does the browser, but for its undo.

import { byId } from "../lib/dom.js";
import { holdCards } from "../model/answers.js";
import { seek, togglePlay } from "../model/playback.js";
import { searchLike } from "../model/search.js";
import { toggleSelect } from "../model/selects.js";
import { state } from "../model/state.js";
import { setPoint } from "../model/trimming.js";
import { redo, undo } from "../model/undo.js";
import { step } from "./hits.js";
import { judge } from "./naming.js";
import { playQuestion } from "./teaching.js";

// On the card of the moment in the viewer, it plays and pauses that moment.
const PRESSED_BY_SPACE = ":is(button, input, summary):not(.card[aria-current=true] .choose)";

const undoOrRedo = ({ shiftKey }) => (shiftKey ? redo() : undo());

const ANYWHERE = {
  "/": () => byId("query").focus() || byId("query").select(),
  "?": () => byId("help-dialog").showModal(),
  u: undoOrRedo,
};
const IN_THE_VIEWER = {
  " ": togglePlay,
  k: togglePlay,
  home: () => seek(0),
  end: () => seek(Infinity),
  i: () => setPoint("start"),
  o: () => setPoint("end"),
  y: () => judge(state.chosen, true),
  n: () => judge(state.chosen, false),
  s: () => toggleSelect(state.chosen),
  q: playQuestion,
  m: () => searchLike(state.chosen),
};
// Only these go on while the key is held down.
const MOVES = {
  arrowdown: () => state.answer && step(1),
  arrowup: () => state.answer && step(-1),
  arrowleft: ({ shiftKey }) => seek(state.time - (shiftKey ? 10 : 1)),
  arrowright: ({ shiftKey }) => seek(state.time + (shiftKey ? 10 : 1)),
  ",": () => seek(state.time - 0.1),
  ".": () => seek(state.time + 0.1),
};

function actionFor(event) {
  const [key, { target }] = [event.key?.toLowerCase(), event];
  const isCombination = (event.altKey || event.ctrlKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (!state.search || !byId("bar").checkVisibility() || document.querySelector("dialog[open]")) return null;
  if (target === byId("query")) return key === "arrowdown" && !event.isComposing && state.answer && MOVES[key];
  if (isCombination) return key === "z" && !event.altKey && undoOrRedo;
  if (key === " " && target.matches(PRESSED_BY_SPACE)) return null;
  const isOnShow = byId("viewer").checkVisibility(); // a message may have taken its place
  const once = ANYWHERE[key] ?? (isOnShow && IN_THE_VIEWER[key]);
  if (once) return event.repeat ? () => {} : once;
  return isOnShow && MOVES[key];
}

document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault(); // held on a bin, it would empty the list
  const action = !event.defaultPrevented && actionFor(event);
  if (!action) return;
  event.preventDefault();
  holdCards();
  action(event);
});

// After a click on one of a moment's buttons, Space should play, and not press that button again.
byId("workspace").addEventListener("click", ({ detail, target }) => {
  const button = target.closest("#actions button, .tools button, .band");
  if (detail && button === document.activeElement) byId("screen").focus({ preventScroll: true });
});
