// The line above the results: the verdict, or why there is none.

import { byId, element } from "./dom.js";
import { counted, percent } from "./format.js";

export function showStatus(name, headline, detail = "", command = "") {
  document.body.dataset.state = name;
  byId("headline").textContent = headline;
  byId("detail").textContent = detail;
  Object.assign(byId("command"), { textContent: command, hidden: !command });
  byId("retry").hidden = name !== "error";
  byId("warnings").replaceChildren();
  byId("answer").hidden = true;
}

const SURE_PLACE = 0.5; // a lower score is a guess at the place

function verdictWords({ verdict, count, moments, level }) {
  if (verdict === "absent") return ["Nothing matches.", moments.length ? "These are only the closest guesses." : ""];
  const times = count === 1 ? "once" : `${count} times`;
  if (verdict === "unsure") {
    return [count ? `Not sure: perhaps ${times}.` : "Not sure.", moments.length ? "Watch these, and mark them right or wrong." : ""];
  }
  const placed = !level || moments.some(({ marked, score }) => marked || score >= SURE_PLACE);
  return [`Found${count ? ` ${times}` : ""}${placed ? "" : ", but its place is uncertain"}.`, ""];
}

export function showVerdict(answer) {
  const [headline, advice] = verdictWords(answer);
  const marked = answer.moments.some((moment) => moment.marked);
  const likely = answer.level && !marked ? `${percent(answer.presence)} likely to be in your videos.` : "";
  const taught = answer.taught ? `Taught by ${counted(answer.taught, "mark")}.` : "";
  showStatus(answer.verdict, headline, [likely, taught, advice].filter(Boolean).join(" "));
  byId("warnings").append(...answer.warnings.map((textContent) => element("li", { textContent })));
  byId("answer").hidden = false;
}

/** A score holds only if the event occurs at all, so a hit shows the chance of both: never above the verdict's. */
export function sureness(moment, answer) {
  if (moment.marked) return "You marked it right";
  if (answer.verdict === "absent") return "a guess";
  return answer.level ? `${percent(moment.score * answer.presence)} sure` : `score ${moment.score.toFixed(2)}`;
}
