// Above the hits: the verdict, how the sentence was read, and the warnings.

import { byId, onClick, showList, showText } from "../lib/dom.js";
import { counted, percent } from "../lib/format.js";
import { isOutdated } from "../model/answers.js";
import { scopeName } from "../model/scope.js";
import { changeSearch } from "../model/search.js";
import { state, view } from "../model/state.js";

const SURE_PLACE = 0.5; // a lower score is a guess at the place

function verdictWords({ verdict, count, moments, calibrated }) {
  if (verdict === "absent") return ["Nothing matches.", moments.length && "These are only the closest guesses."];
  if (verdict === "unsure") return ["Not sure.", moments.length && "These are guesses."];
  const times = count ? ` ${count === 1 ? "once" : counted(count, "time")}` : "";
  const isPlaced = !calibrated || moments.some(({ marked, score }) => marked || score >= SURE_PLACE);
  const doubt = count > 1 ? ", but the places are uncertain" : ", but its place is uncertain";
  return [`Found${times}${isPlaced ? "" : doubt}.`];
}

function detailWords({ calibrated, presence, taught }) {
  const where = calibrated ? `${percent(presence)} likely to be ${scopeName()}.` : `Searched ${scopeName()}.`;
  return [where, taught && `Taught by ${counted(taught, "mark")}.`];
}

function unsearchedWarning() {
  const [waiting, arrived] = [state.backlog?.videos, state.library.videos - state.answer.librarySize];
  const later = waiting && `Not searched, since not indexed yet: ${counted(waiting, "video")}.`;
  const again = arrived > 0 && `Indexed since this search: ${counted(arrived, "video")}. Search again to include them.`;
  return [later, again].filter(Boolean).join(" ");
}

view(() => {
  const { answer } = state;
  byId("verdict").hidden = !answer;
  if (!answer) return;
  const [headline, advice] = verdictWords(answer);
  byId("workspace").dataset.verdict = answer.verdict;
  showText(byId("headline"), headline);
  showText(byId("detail"), [...detailWords(answer), advice].filter(Boolean).join(" "));
  byId("read-as").hidden = !answer.reading;
  byId("reading").textContent = answer.reading;
  byId("guesses").hidden = answer.count !== 0; // every occurrence was asked for, and there is none
  const warnings = [...answer.warnings, unsearchedWarning()].filter(Boolean);
  showList(byId("warnings"), "line", warnings, String, (text, part) => (part().textContent = text));
});

view(() => (byId("updating").hidden = !isOutdated()));

onClick("literal", () => changeSearch({ literal: "true" }));
onClick("guesses", () => changeSearch({ all: "", count_by: "" }));
