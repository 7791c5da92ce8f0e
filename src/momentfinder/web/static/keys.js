// The keyboard. Combinations with Alt, Control or Command stay the browser's.

import { byId } from "./dom.js";
import { currentTime, seek, togglePlay } from "./player.js";
import { step } from "./results.js";
import { searchLike } from "./search.js";
import { state } from "./state.js";
import { mark, playQuestion, undo } from "./teaching.js";
import { toggleSelect } from "./tray.js";
import { moveHandle, trim } from "./trimmer.js";

function nudge({ target, shiftKey }, direction) {
  if (target.matches(".handle")) moveHandle(target.id, state.chosen[target.id] + direction * (shiftKey ? 1 : 0.1));
  else seek(currentTime() + direction * (shiftKey ? 10 : 1));
}

const REPEATING = {
  arrowdown: () => step(1),
  arrowup: () => step(-1),
  arrowleft: (event) => nudge(event, -1),
  arrowright: (event) => nudge(event, 1),
};
const ONCE = {
  " ": togglePlay,
  home: () => seek(0),
  end: () => seek(Infinity),
  i: () => trim("start", currentTime()),
  o: () => trim("end", currentTime()),
  y: () => mark(state.chosen, true),
  n: () => mark(state.chosen, false),
  s: () => toggleSelect(state.chosen),
  u: undo,
  q: playQuestion,
  m: () => searchLike(state.chosen),
};

function actionFor({ key, target, repeat }) {
  const name = key.toLowerCase();
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    return target === byId("query") && name === "arrowdown" && state.chosen && REPEATING[name];
  }
  if (name === "/") return () => byId("query").focus() || byId("query").select();
  const pressable = target.matches("button, input, summary") && !target.closest("#viewer, .card");
  if (!state.chosen || (name === " " && pressable)) return null;
  return REPEATING[name] ?? (repeat && name in ONCE ? () => {} : ONCE[name]);
}

document.addEventListener("keydown", (event) => {
  const typedWithAltGr = event.getModifierState("AltGraph");
  if (event.defaultPrevented || ((event.altKey || event.ctrlKey || event.metaKey) && !typedWithAltGr)) return;
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action(event);
});
