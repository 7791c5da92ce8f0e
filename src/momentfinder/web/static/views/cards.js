// A hit's card: what it is, why it is a hit, and what the user has made of it.

import { thumbnailUrl } from "../lib/api.js";
import { showList, showText } from "../lib/dom.js";
import { between, percent, wallTime } from "../lib/format.js";
import { showPicture } from "../lib/pictures.js";
import { isSameSpan, spell } from "../lib/spans.js";
import { holdCards } from "../model/answers.js";
import { markKind, markOn, shownMarks } from "../model/marks.js";
import { searchLike } from "../model/search.js";
import { selectOn, toggleSelect } from "../model/selects.js";
import { state } from "../model/state.js";
import { videoOf, whyAway } from "../model/videos.js";
import { judge } from "./naming.js";
import { watch } from "./player.js";

export const wordsOf = ({ said, shown }) =>
  [said && `Said: “${said}”`, shown && `On screen: “${shown}”`].filter(Boolean).join(" ");

/** A score holds only if the event occurs at all, so a hit shows the chance of both: never above the verdict's. */
function sureness({ marked, occurrence, score }, { calibrated, presence, verdict }) {
  if (marked) return "Not marked"; // its mark was just removed, and the new answer is on its way
  const chance = percent(score * presence);
  if (occurrence) return calibrated ? `${chance} likely` : `score ${score.toFixed(2)}`;
  return calibrated && verdict !== "absent" ? `a guess (${chance})` : "a guess";
}

/** Right, Wrong and Select, on a card or under the player. */
export function showPressed(part, moment, mark) {
  part("right").ariaPressed = mark?.right === true;
  part("wrong").ariaPressed = mark?.right === false;
  part("wrong").hidden = !state.search.q; // nothing is wrong without a sentence
  part("keep").ariaPressed = Boolean(selectOn(moment));
}

export function showCards(list, hits) {
  const marks = shownMarks();
  const tabStop = hits.find((hit) => isSameSpan(hit, state.chosen)) ?? hits[0]; // the arrow keys reach the others

  function fillCard(hit, part) {
    const [video, mark] = [videoOf(hit), markOn(hit, marks)];
    part().ariaCurrent = isSameSpan(hit, state.chosen);
    showPicture(part("picture"), video.available && thumbnailUrl(hit), hit.box);
    part("when").textContent = between(hit);
    showText(part("at"), wallTime(hit.at));
    part("name").textContent = part("name").title = video.name;
    showText(part("words"), wordsOf(hit));
    const judgement = mark ? `Marked ${markKind(mark.right)}` : sureness(hit, state.answer);
    part("score").textContent = whyAway(video) || judgement;
    showPressed(part, hit, mark);
    for (const button of part().querySelectorAll("button")) button.tabIndex = hit === tabStop ? 0 : -1;
    part("choose").onclick = () => watch(hit);
    part("right").onclick = () => judge(hit, true);
    part("wrong").onclick = () => judge(hit, false);
    part("keep").onclick = () => toggleSelect(hit);
    part("more").onclick = () => searchLike(hit);
  }

  showList(list, "card", hits, ({ found }) => spell(found), fillCard);
  list.onpointermove = list.onpointerdown = list.onwheel = holdCards;
}
