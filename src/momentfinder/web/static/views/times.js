// The dialog that chooses days, and hours of the day.

import { byId } from "../lib/dom.js";
import { datesName } from "../model/scope.js";
import { changeSearch } from "../model/search.js";
import { state } from "../model/state.js";

const form = byId("times-form");
const { since, until, opens, closes } = form.elements;

function showHours(hours = "") {
  [opens.value, closes.value = ""] = hours.replace("24:00", "00:00").split("-");
  closes.setCustomValidity("");
}

export function openTimes() {
  const [first, last] = state.days?.recorded ?? [];
  byId("recorded").textContent = first ? `recorded ${datesName({ since: first, until: last })}` : "";
  since.value = state.search.since?.slice(0, 10) ?? "";
  until.value = state.search.until?.slice(0, 10) ?? "";
  until.min = since.value;
  showHours(state.search.hours);
  byId("times-dialog").showModal();
}

byId("presets").addEventListener("click", ({ target }) => target.value && showHours(target.value));
form.addEventListener("input", () => {
  until.min = since.value;
  closes.setCustomValidity(closes.value && closes.value === opens.value ? "Choose two different times." : "");
});
form.addEventListener("reset", () => showHours());
form.addEventListener("submit", () => {
  const hours = opens.value || closes.value ? `${opens.value || "00:00"}-${closes.value || "24:00"}` : "";
  changeSearch({ since: since.value, until: until.value, hours });
});
