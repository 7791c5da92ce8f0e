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

function verdictWords({ verdict, found, count, moments, presence }) {
  if (!(verdict ? verdict !== "absent" : found)) {
    return ["absent", "Nothing matches.", moments.length ? "These are only the closest guesses." : ""];
  }
  if (verdict === "unsure" || presence < 0.5) return ["unsure", "Not sure.", "Watch these, and mark them right or wrong."];
  return ["found", count ? `Found ${counted(count, "time")}.` : "Found.", ""];
}

export function showVerdict(answer) {
  const [name, headline, advice] = verdictWords(answer);
  const marked = answer.moments.some((moment) => moment.marked);
  const likely = answer.level && !marked ? `${percent(answer.presence)} likely to be in your videos.` : "";
  const taught = answer.taught ? `Taught by ${counted(answer.taught, "mark")}.` : "";
  showStatus(name, headline, [likely, taught, advice].filter(Boolean).join(" "));
  byId("warnings").append(...answer.warnings.map((textContent) => element("li", { textContent })));
  byId("answer").hidden = false;
}

/** A score holds only if the event occurs at all, so a hit shows the chance of both: never above the verdict's. */
export function sureness(moment, answer) {
  if (moment.marked) return "You marked it right";
  if (verdictWords(answer)[0] === "absent") return "a guess";
  return answer.level ? `${percent(moment.score * answer.presence)} sure` : `score ${moment.score.toFixed(2)}`;
}
