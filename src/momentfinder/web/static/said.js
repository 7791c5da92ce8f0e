// The words that a hit matched, on its card and under the player.

import { byId } from "./dom.js";
import { on } from "./state.js";

function show(place, { said, shown }) {
  const words = [said && `“${said}”`, shown && `On screen: “${shown}”`].filter(Boolean).join(" ");
  Object.assign(place, { textContent: words, hidden: !words });
}

on("card", ({ card, moment }) => show(card.querySelector(".said"), moment));
on("chosen", ({ moment }) => show(byId("said"), moment));
