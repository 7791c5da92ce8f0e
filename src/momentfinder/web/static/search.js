// From the form to the address, and from the address to an answer.

import { apiUrl, fetchMediaKey, getJson, Locked, thumbnailUrl, videoUrl } from "./api.js";
import { byId } from "./dom.js";
import { clock, counted } from "./format.js";
import { stop } from "./player.js";
import { addressedMoment, choose, emit, nearest, on, parametersNamed, readSpelt, searchParameters, spell, state } from "./state.js";
import { showStatus, showVerdict } from "./status.js";

const LOCKED =
  "Look in the terminal where you ran “momentfinder serve”. The address ends in a token, which keeps other people " +
  "out of your videos and is new at each start.";
const form = byId("search");
let pending = new AbortController();

function fillForm(parameters) {
  for (const control of form.elements) {
    if (control.type === "checkbox") control.checked = control.name in parameters;
    else if (control.name) control.value = parameters[control.name] ?? "";
  }
  byId("example").hidden = !parameters.like;
}

function leaveAnswer(...status) {
  state.answer = state.chosen = null;
  stop();
  showStatus(...status);
}

function restart() {
  pending.abort();
  return (pending = new AbortController()).signal;
}

/** Fetch and show the address's answer. Whatever is playing goes on. */
export async function refresh(signal = restart()) {
  const parameters = searchParameters();
  const q = parameters.q?.trim();
  const [answer, marks] = await Promise.all([
    getJson(apiUrl("search", parameters), signal),
    q ? getJson(apiUrl("marks", { q }), signal) : [],
  ]);
  const questionUrl = apiUrl("question", parametersNamed("q", "in", "since", "until"));
  const question = answer.taught && !parameters.like ? await getJson(questionUrl, signal) : null;
  state.answer = { ...answer, marks, question };
  showVerdict(state.answer);
  byId("literal").hidden = !answer.reading && !parameters.literal;
  emit("answer", state.answer);
}

async function restoreChoice(wanted, signal) {
  const { moments, question, marks } = state.answer;
  const known = wanted && nearest([...moments, ...(question ? [question] : [])], wanted);
  const video = wanted && (known ?? (await getJson(videoUrl(wanted, "about"), signal).catch(() => null)));
  const moment = video && wanted.end <= Math.max(video.duration, video.end ?? 0) + 0.001 ? { ...video, ...wanted } : null;
  const shown = moment ?? moments[0] ?? question ?? marks.find((mark) => mark.duration);
  if (shown && !signal.aborted) choose(shown, false);
  byId("viewer").hidden = !shown;
}

export async function showAddress() {
  const [signal, parameters] = [restart(), searchParameters()];
  const query = parameters.q?.trim();
  const asked = query || parameters.like;
  fillForm(parameters);
  document.title = query ? `${query} – momentfinder` : "momentfinder";
  if (asked) leaveAnswer("loading", parameters.careful ? "Looking closely…" : "Searching…");
  else byId("query").focus();
  try {
    const [{ videos, seconds }] = await Promise.all([getJson("api/library", signal), fetchMediaKey(signal)]);
    emit("admitted");
    byId("holdings").textContent = `${counted(videos, "video")} · ${clock(seconds)}`;
    if (!videos) {
      const advice = "In a terminal, add a folder of videos. This page finds them as soon as they are indexed.";
      leaveAnswer("empty", "Your library is empty.", advice, "momentfinder index ~/Videos");
      awaitVideos(signal);
    } else if (asked) {
      await refresh(signal);
      await restoreChoice(addressedMoment(), signal);
    } else {
      leaveAnswer("idle", "What are you looking for?", "Describe what can be seen, such as “a dog jumps into the lake”, or type what is said.");
    }
  } catch (error) {
    if (signal.aborted) return;
    if (error instanceof Locked) leaveAnswer("locked", "Open the address that the server printed.", LOCKED, `http://${location.host}/#token=…`);
    else leaveAnswer("error", "That did not work.", error.message);
  }
}

async function awaitVideos(signal) {
  const { videos } = await getJson("api/library", signal).catch(() => ({}));
  if (videos) showAddress();
  else if (!signal.aborted) setTimeout(awaitVideos, 2000, signal);
}

function submit() {
  const given = [...new FormData(form)].filter(([, value]) => value.trim());
  const [address, current] = [given, searchParameters()].map((pairs) => `?${new URLSearchParams(pairs)}`);
  history[address === current ? "replaceState" : "pushState"](null, "", address);
  showAddress();
}

/** Add an example to the words, or with null take it away. */
export function searchLike(moment) {
  byId("like").value = moment ? spell(moment) : "";
  form.elements.untaught.checked = Boolean(moment && state.answer.marks.length); // they would outweigh it
  if (moment) form.elements.careful.checked = false; // it checks words alone
  submit();
}

on("admitted", () => {
  const example = readSpelt(searchParameters().like);
  if (example) byId("example").firstElementChild.src = thumbnailUrl(example);
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  // New words are a new search, which an old example would only mislead.
  const [before, now] = [searchParameters().q, byId("query").value];
  if (before !== now) form.elements.literal.checked = false;
  if (before && now && before !== now && byId("like").value) searchLike(null);
  else submit();
});
byId("options").addEventListener("change", submit);
byId("example").addEventListener("click", () => searchLike(null));
byId("guesses").addEventListener("click", () => {
  form.elements.all.checked = false;
  submit();
});
byId("retry").addEventListener("click", showAddress);
