// The line above the results: the verdict, or why there is none.

import { byId, element } from "./dom.js";
import { counted, percent } from "./format.js";

export function showStatus(name, headline, detail = "", command = "") {
  document.body.dataset.state = name;
  byId("headline").textContent = headline;
  byId("detail").textContent = detail;
  Object.assign(byId("command"), { textContent: command, hidden: !command });
  byId("retry").hidden = name !== "error";
  byId("guesses").hidden = true;
  byId("warnings").replaceChildren();
  byId("answer").hidden = true;
}

const SURE_PLACE = 0.5; // a lower score is a guess at the place

function verdictWords({ verdict, count, moments, calibrated }) {
  if (verdict === "absent") return ["Nothing matches.", moments.length ? "These are only the closest guesses." : ""];
  if (verdict === "unsure") return ["Not sure.", moments.length ? "Watch these guesses, and mark them right or wrong." : ""];
  const times = count ? ` ${count === 1 ? "once" : `${count} times`}` : "";
  const placed = !calibrated || moments.some(({ marked, score }) => marked || score >= SURE_PLACE);
  return [`Found${times}${placed ? "" : ", but its place is uncertain"}.`, ""];
}

export function showVerdict(answer) {
  const [headline, advice] = verdictWords(answer);
  const likely = answer.calibrated ? `${percent(answer.presence)} likely to be in your videos.` : "";
  const taught = answer.taught ? `Taught by ${counted(answer.taught, "mark")}.` : "";
  showStatus(answer.verdict, headline, [likely, answer.reading, taught, advice].filter(Boolean).join(" "));
  byId("guesses").hidden = answer.count !== 0; // every occurrence was asked for, and there is none
  byId("warnings").append(...answer.warnings.map((textContent) => element("li", { textContent })));
  byId("answer").hidden = false;
}

/** A score holds only if the event occurs at all, so a hit shows the chance of both: never above the verdict's. */
export function sureness({ marked, occurrence, score }, { calibrated, presence, verdict }) {
  if (marked) return "You marked it right";
  const chance = percent(score * presence);
  if (occurrence) return calibrated ? `${chance} likely` : `score ${score.toFixed(2)}`;
  return calibrated && verdict !== "absent" ? `a guess (${chance})` : "a guess";
}
