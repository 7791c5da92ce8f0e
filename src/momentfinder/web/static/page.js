import { between, byId, clock, getJson, percent, videoUrl } from "./common.js";
import { stop, watch } from "./player.js";

const input = byId("query");
const results = byId("results");
let pending = new AbortController();

function setState(state, headline, detail = "", warnings = []) {
  document.body.dataset.state = state;
  byId("headline").textContent = headline;
  byId("detail").textContent = detail;
  byId("warnings").replaceChildren(
    ...warnings.map((textContent) => Object.assign(document.createElement("li"), { textContent })),
  );
  byId("answer").hidden = !["found", "not-found"].includes(state);
  if (byId("answer").hidden) stop();
}

function choose(button, moment, answer, play) {
  for (const other of results.querySelectorAll("button")) other.ariaCurrent = other === button;
  watch(moment, answer, play);
  if (play) byId("player").scrollIntoView({ block: "nearest" });
}

function resultItem(moment, answer) {
  const item = byId("result").content.cloneNode(true);
  const [button, image] = [item.querySelector("button"), item.querySelector("img")];
  const score = answer.level ? `${percent(moment.score)} sure` : `score ${moment.score.toFixed(2)}`;
  item.querySelector(".name").textContent = button.title = moment.video;
  item.querySelector(".when").textContent = between([moment.start, moment.end]);
  item.querySelector(".score").textContent =
    (answer.found ? score : "a guess") + (moment.available ? "" : " · unplugged");
  image.addEventListener("error", () => image.remove());
  if (moment.available) image.src = videoUrl(moment, "thumbnail", { time: (moment.start + moment.end) / 2 });
  else image.remove();
  button.addEventListener("click", () => choose(button, moment, answer, true));
  return item;
}

function showAnswer(answer) {
  const likely = answer.level ? `${percent(answer.presence)} likely to be in your videos. ` : "";
  const headline = answer.level && answer.presence < 0.5 ? "Found, but it may be a chance match." : "Found.";
  if (answer.found) setState("found", headline, `${likely}Choose a moment to play it.`, answer.warnings);
  else setState("not-found", "Nothing matches.", "These are only the closest guesses.", answer.warnings);
  results.replaceChildren(...answer.moments.map((moment) => resultItem(moment, answer)));
  if (answer.moments.length) choose(results.querySelector("button"), answer.moments[0], answer, false);
}

async function showAddress() {
  pending.abort();
  const { signal } = (pending = new AbortController());
  const query = (input.value = new URLSearchParams(location.search).get("q") ?? "").trim();
  document.title = query ? `${query} – momentfinder` : "momentfinder";
  if (query) setState("loading", "Searching…");
  try {
    const { videos, seconds } = await getJson("api/library", signal);
    byId("holdings").textContent = `${videos} ${videos === 1 ? "video" : "videos"} · ${clock(seconds)}`;
    if (!videos) setState("empty", "Your library is empty.", "Add videos with: momentfinder index FOLDER");
    else if (query) showAnswer(await getJson(`api/search?${new URLSearchParams({ q: query })}`, signal));
    else setState("idle", "What are you looking for?", "Describe what can be seen, such as “a dog jumps into the lake”.");
  } catch (error) {
    if (!signal.aborted) setState("error", "That did not work.", error.message);
  }
}

byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  const address = `?${new URLSearchParams({ q: input.value })}`;
  if (address !== location.search) history.pushState(null, "", address);
  showAddress();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== input) {
    event.preventDefault();
    input.focus();
    return input.select();
  }
  const stops = [input, ...(byId("answer").hidden ? [] : results.querySelectorAll("button"))];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && stops.includes(event.target)) {
    event.preventDefault();
    stops[stops.indexOf(event.target) + step]?.focus();
  }
});

addEventListener("popstate", showAddress);
showAddress();
