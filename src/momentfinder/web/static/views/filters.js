// The chips under the search box. Every parameter that changes the answer has one while it is set.

import { byId, showList } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { datesName, hoursName, NO_FILTERS, placeName } from "../model/scope.js";
import { changeSearch } from "../model/search.js";
import { state, view } from "../model/state.js";
import { openPlaces } from "./places.js";
import { openTimes } from "./times.js";
import { openZones } from "./zones.js";

const CHIPS = {
  "place-chip": {
    idle: "All videos",
    name: (search) => search.in && placeName(),
    open: openPlaces,
    cleared: { in: "" },
  },
  "times-chip": {
    idle: "Any time",
    name: () => [datesName(), hoursName()].filter(Boolean).join(", "),
    open: openTimes,
    cleared: { since: "", until: "", hours: "" },
  },
  "zones-chip": {
    idle: "Zone",
    name: ({ zone }) => zone.length && counted(zone.length, "zone"),
    open: openZones,
    cleared: { zone: [] },
  },
};

// These are set elsewhere on the page, or by a link. One that the server refuses gets a chip too, to remove it by.
const OTHERS = {
  literal: () => "Taken as it stands",
  untaught: () => "Without my marks",
  without: (text) => `Without “${text}”`,
  after: (text) => `After “${text}”`,
  before: (text) => `Before “${text}”`,
  at_least: (text) => `Found from ${text}`,
};
const SHOWN_ELSEWHERE = ["q", "like", "top", "all", "count_by", "careful", ...Object.keys(NO_FILTERS)];

const boxes = byId("filters").querySelectorAll("input");

view(() => {
  const { search } = state;
  byId("filters").inert = !search;
  if (!search) return;
  for (const [id, { idle, name }] of Object.entries(CHIPS)) {
    byId(id).classList.toggle("set", Boolean(name(search)));
    byId(id).querySelector(".open span").textContent = name(search) || idle;
  }
  for (const box of boxes) {
    box.checked = Boolean(search[box.name] || (box.name === "all" && search.count_by));
    box.disabled = box.name === "careful" && Boolean(search.like); // a second look checks words alone
  }
  const others = Object.keys(search).filter((name) => search[name] && !SHOWN_ELSEWHERE.includes(name));
  showList(byId("others"), "other", others, String, (name, part) => {
    part("name").textContent = Object.hasOwn(OTHERS, name) ? OTHERS[name](search[name]) : `${name}=${search[name]}`;
    part().onclick = () => changeSearch({ [name]: "" });
  });
});

for (const [id, { open, cleared }] of Object.entries(CHIPS)) {
  const opener = byId(id).querySelector(".open");
  opener.addEventListener("click", open);
  byId(id)
    .querySelector(".clear")
    .addEventListener("click", () => {
      changeSearch(cleared);
      opener.focus();
    });
}

for (const box of boxes) {
  box.addEventListener("change", () => {
    const changes = { [box.name]: box.checked ? box.value : "" };
    if (box.name === "all") changes.count_by = ""; // a count needs every occurrence
    if (changes.count_by && state.days?.has_clocks === false) changes.count_by = "day"; // no video knows its hour
    changeSearch(changes);
  });
}
