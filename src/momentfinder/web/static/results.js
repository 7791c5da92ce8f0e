// The list of hits.

import { thumbnailUrl } from "./api.js";
import { byId, fromTemplate } from "./dom.js";
import { between, wallTime, zoneOf } from "./format.js";
import { searchLike } from "./search.js";
import { choose, emit, nearest, on, overlap, state } from "./state.js";
import { sureness } from "./status.js";

const results = byId("results");
const momentOf = new WeakMap();

export function buildCard(moment) {
  const card = fromTemplate("card");
  const part = (selector) => card.querySelector(selector);
  momentOf.set(card, moment);
  part(".when").textContent = between([moment.start, moment.end]);
  if (moment.at) Object.assign(part(".at"), { textContent: wallTime(moment.at), dateTime: moment.at, title: zoneOf(moment.at), hidden: false });
  part(".name").textContent = part(".name").title = moment.video;
  part(".score").textContent = sureness(moment, state.answer) + (moment.available ? "" : " · unplugged");
  const image = part("img");
  image.addEventListener("error", () => image.remove());
  if (moment.available) image.src = thumbnailUrl(moment);
  else image.remove();
  part(".choose").addEventListener("click", () => choose(moment, true));
  part(".more").addEventListener("click", () => searchLike(moment));
  emit("card", { card, moment });
  return card;
}

export function highlightChosen() {
  for (const list of [results, byId("question")]) {
    const cards = [...list.children];
    const closest = state.chosen && nearest(cards.map((card) => momentOf.get(card)), state.chosen);
    for (const card of cards) card.ariaCurrent = momentOf.get(card) === closest && overlap(closest, state.chosen) > 0.1;
  }
}

const chosenCard = () => results.querySelector("[aria-current=true]");

/** Play the next or the previous hit. Above the first is the search box. */
export function step(by) {
  const cards = [...results.children];
  const typing = document.activeElement === byId("query");
  const index = Math.max(cards.indexOf(chosenCard()) + (typing ? 0 : by), typing ? 0 : -1);
  if (index < 0) return byId("query").focus();
  const button = cards[index]?.querySelector(".choose");
  button?.focus();
  button?.click();
}

on("answer", ({ moments }) => {
  results.replaceChildren(...moments.map(buildCard));
  highlightChosen();
});
on("chosen", () => {
  highlightChosen();
  chosenCard()?.scrollIntoView({ block: "nearest", inline: "nearest" });
});
