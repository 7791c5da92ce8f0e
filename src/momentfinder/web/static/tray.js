// Selects: moments kept from any search, in the order of the edit. They live in this browser.

import { mediaUrl, send } from "./api.js";
import { byId, complain, element, fromTemplate, notify } from "./dom.js";
import { between, clock, counted } from "./format.js";
import { showAddress } from "./search.js";
import { choose, on, searchParameters, spell, state } from "./state.js";

const KEY = "selects";
const VERSION = 1;
const list = byId("selects");
const momentOf = new WeakMap();

function stored() {
  try {
    const { version, selects } = JSON.parse(localStorage.getItem(KEY));
    return version === VERSION ? selects : [];
  } catch {
    return [];
  }
}

let selects = stored();
let watched = null; // how the moment in the viewer was spelt, before its latest trim
let cleared = [];

const placeOf = (spelt) => selects.findIndex((select) => spell(select) === spelt);
const save = () => localStorage.setItem(KEY, JSON.stringify({ version: VERSION, selects }));

function change(edit) {
  edit();
  save();
  show();
}

/** Keep a moment or, if it is kept already, let it go. */
export function toggleSelect(moment) {
  const { video_id, video, duration, joined, start, end, said } = moment;
  const place = placeOf(spell(moment));
  if (place >= 0) return change(() => selects.splice(place, 1));
  change(() => selects.push({ video_id, video, duration, joined, start, end, said, search: searchParameters() }));
  list.lastElementChild.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function move(from, to) {
  if (selects[from] && selects[to]) change(() => selects.splice(to, 0, ...selects.splice(from, 1)));
}

/** In the viewer, beside the search that found it. There its edges can be dragged. */
function open(select) {
  const [theirs, current] = [select.search, searchParameters()].map((each) => `${new URLSearchParams(each)}`);
  if (theirs === current && state.answer) return choose({ ...select, available: true }, true);
  history.pushState(null, "", `?${new URLSearchParams({ ...select.search, at: spell(select) })}`);
  showAddress();
}

function build(select, place) {
  const item = fromTemplate("select");
  const part = (selector) => item.querySelector(selector);
  part(".name").textContent = select.search.q || select.video;
  part(".choose").title = select.video;
  part("img").src = mediaUrl(select, "thumbnail", { time: ((select.start + select.end) / 2).toFixed(1) });
  part(".choose").addEventListener("click", () => open(selects[place]));
  part(".remove").addEventListener("click", () => change(() => selects.splice(place, 1)));
  for (const [name, to] of [[".earlier", place - 1], [".later", place + 1]]) {
    part(name).ariaDisabled = !selects[to];
    part(name).addEventListener("click", () => {
      move(place, to);
      list.children[to]?.querySelector(name).focus();
    });
  }
  item.addEventListener("dragstart", ({ dataTransfer }) => dataTransfer.setData("application/x-select", place));
  item.addEventListener("dragover", (event) => event.preventDefault());
  item.addEventListener("drop", (event) => {
    event.preventDefault();
    move(Number.parseInt(event.dataTransfer.getData("application/x-select")), place);
  });
  return item;
}

function showTimes() {
  selects.forEach((select, place) => {
    list.children[place].querySelector(".when").textContent = between([select.start, select.end]);
    list.children[place].ariaCurrent = spell(select) === watched;
  });
  const seconds = selects.reduce((sum, { start, end }) => sum + end - start, 0);
  byId("tray-total").textContent = `${counted(selects.length, "select")} · ${clock(seconds, 1)}`;
  byId("keep").ariaPressed = placeOf(watched) >= 0;
  for (const button of document.querySelectorAll(".tools .keep")) markKept(button);
}

const markKept = (button) => (button.ariaPressed = placeOf(spell(momentOf.get(button))) >= 0);

function show() {
  if (selects.length) cleared = [];
  byId("tray").hidden = !selects.length && !cleared.length;
  byId("export").disabled = !selects.length;
  byId("clear").textContent = cleared.length ? "Undo" : "Clear";
  list.replaceChildren(...selects.map(build));
  showTimes();
}

async function download() {
  const format = byId("format").value;
  const order = {
    format,
    handles: byId("handles").valueAsNumber || 0,
    selects: selects.map(({ search, ...select }) => ({ ...select, query: search.q ?? "" })),
  };
  if (format === "mp4") notify("Joining the selects…");
  const response = await send("POST", "api/export", order);
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: `selects.${format}` }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
  byId("tray-warnings").textContent = JSON.parse(response.headers.get("Export-Warnings")).join(" ");
}

on("card", ({ card, moment }) => {
  const button = card.querySelector(".keep");
  momentOf.set(button, moment);
  markKept(button);
  button.addEventListener("click", () => toggleSelect(moment));
});
on("chosen", ({ moment }) => {
  watched = spell(moment);
  showTimes();
});
on("trimmed", () => {
  const select = selects[placeOf(watched)];
  watched = spell(state.chosen);
  if (select) {
    Object.assign(select, { start: state.chosen.start, end: state.chosen.end });
    save();
  }
  showTimes();
});
on("admitted", show);
addEventListener("storage", ({ key }) => {
  if (key !== KEY) return;
  selects = stored(); // another tab changed them
  show();
});

byId("keep").addEventListener("click", () => toggleSelect(state.chosen));
byId("clear").addEventListener("click", () => change(() => ([selects, cleared] = [cleared, selects])));
byId("tray-form").addEventListener("submit", (event) => {
  event.preventDefault();
  byId("export").disabled = true;
  download().catch(complain).finally(() => (byId("export").disabled = !selects.length));
});
