// The moment that the model asks about next, and the list of marks.

import { byId, onClick, setIcon, showList, showText } from "../lib/dom.js";
import { between } from "../lib/format.js";
import { spell } from "../lib/spans.js";
import { isAsking } from "../model/answers.js";
import { forgetMarks, markKind, removeMark, shownMarks } from "../model/marks.js";
import { question } from "../model/moments.js";
import { changeSearch } from "../model/search.js";
import { state, view } from "../model/state.js";
import { videoOf } from "../model/videos.js";
import { showCards } from "./cards.js";
import { watch } from "./player.js";

export const playQuestion = () => question() && watch(question());

function hint(marks) {
  const { answer, search } = state;
  if (!answer)
    return "To mark a moment, set its in and out points and press Mark. A search for your words then finds it.";
  if (!search.q || question()) return "";
  if (marks.length) return answer.question === null && "There is no other likely moment to ask you about.";
  return answer.moments.length && "Not quite? Mark a few hits, and the rest improve.";
}

function fillMark(mark, part) {
  const hasSentence = Boolean(state.search.q);
  part().className = part().querySelector("svg").ariaLabel = markKind(mark.right);
  setIcon(part(), markKind(mark.right));
  part("when").textContent = between(mark);
  part("name").textContent = hasSentence ? videoOf(mark).name : mark.query;
  part("choose").onclick = () => watch(mark);
  part("find").hidden = hasSentence;
  part("find").onclick = () => changeSearch({ q: mark.query });
  part("remove").onclick = () => removeMark(mark);
}

view(() => {
  byId("asking").hidden = !question();
  showCards(byId("question"), question() ? [question()] : []);
});

view(() => {
  if (!state.search) return;
  const { q, untaught } = state.search;
  const marks = shownMarks().filter(({ video_id }) => q || video_id === state.chosen?.video_id);
  const right = marks.filter((mark) => mark.right).length;
  showText(byId("hint"), hint(marks));
  byId("marked").hidden = !marks.length;
  byId("tally").textContent = q
    ? `Your marks: ${right} right, ${marks.length - right} wrong`
    : `Marks in this video: ${right}`;
  byId("marks-tools").hidden = !q;
  byId("ignore").hidden = Boolean(untaught);
  showList(byId("marks"), "mark", marks, (mark) => `${spell(mark)} ${mark.query}`, fillMark);
});

view(() => (byId("marked").open = !isAsking())); // beside hits, the list starts folded

onClick("ignore", () => changeSearch({ untaught: "true" }));
onClick("forget", forgetMarks);
