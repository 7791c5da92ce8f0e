// The words that a hit matched, on its card and under the player.

import { byId } from "./dom.js";
import { on } from "./state.js";

const show = (place, { said }) => Object.assign(place, { textContent: said ? `“${said}”` : "", hidden: !said });

on("card", ({ card, moment }) => show(card.querySelector(".said"), moment));
on("chosen", ({ moment }) => show(byId("said"), moment));
