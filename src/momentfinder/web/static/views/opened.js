// Without a search: the name of the video that is open, and the way back to the library.

import { byId, onClick, showText } from "../lib/dom.js";
import { dayName, lasting, wallTime } from "../lib/format.js";
import { showLibrary } from "../model/search.js";
import { state, view } from "../model/state.js";
import { videoOf } from "../model/videos.js";

view(() => {
  byId("opened").hidden = Boolean(state.answer);
  if (!state.chosen) return;
  const { name, folder, at, day, duration } = videoOf(state.chosen);
  byId("opened-name").textContent = name;
  showText(byId("opened-facts"), day && [folder, wallTime(at) ?? dayName(day), lasting(duration)].join(" · "));
});

onClick("to-library", showLibrary);
