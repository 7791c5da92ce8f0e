// Above the library: the videos that are still to be indexed.

import { byId, showText } from "../lib/dom.js";
import { amount } from "../lib/format.js";
import { isAsking } from "../model/answers.js";
import { state, view } from "../model/state.js";

view(() => {
  byId("backlog").hidden = !state.backlog?.videos || isAsking() || Boolean(state.chosen);
  if (byId("backlog").hidden) return;
  const { videos, running, next } = state.backlog;
  const title = running ? "Still being indexed" : "Indexing was stopped. Left to do";
  const more = videos > next.length && `and ${(videos - next.length).toLocaleString("en")} more`;
  byId("backlog").classList.toggle("running", running);
  showText(byId("backlog-title"), `${title}: ${amount(state.backlog)}`);
  showText(byId("backlog-names"), [...next, more].filter(Boolean).join(", "));
  showText(byId("backlog-command"), !running && state.library.command);
});
