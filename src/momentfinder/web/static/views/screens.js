// Which screen is on show: the library, the workspace with the viewer, or a message in place of both.

import { byId, onClick, showText } from "../lib/dom.js";
import { retryPictures } from "../lib/pictures.js";
import { isAsking } from "../model/answers.js";
import { listing, readDays } from "../model/days.js";
import { isFiltered, NO_FILTERS } from "../model/scope.js";
import { changeSearch, showAddress } from "../model/search.js";
import { state, view } from "../model/state.js";

const LOCKED = {
  name: "locked",
  title: "Open the address that the server printed.",
  text:
    "Look in the terminal where you ran “momentfinder serve”. The address ends in a token, which keeps other " +
    "people out of your videos and is new at each start. What you had not saved is saved once you are back.",
  command: `http://${location.host}/#token=…`,
};

const OPENING = { name: "loading", title: "Opening the library…" };

const noFootage = (text) => ({ name: "nothing", title: "No footage matches these filters.", text, button: "unfilter" });

/** Only a failure offers to try again. A refusal offers to change what was asked. */
function faultMessage({ message: text, isRefusal }) {
  if (!isRefusal) return { name: "failed", title: "That did not work.", text, button: "retry" };
  if (isFiltered() && listing()?.videos === 0) return noFootage(text);
  const button = state.search.like ? "unexample" : isFiltered() && "unfilter";
  return { name: "refused", title: "This search cannot be made.", text, button };
}

function libraryScreen() {
  const { videos, fault } = listing() ?? {};
  if (fault) return faultMessage(fault);
  if (videos === undefined) return OPENING;
  return videos || !isFiltered() ? { name: "library" } : noFootage();
}

function emptyMessage({ command }) {
  if (!state.backlog) return OPENING;
  if (state.backlog.videos)
    return { name: "empty", title: "No video is indexed yet.", text: "Each appears here as soon as it is." };
  const text = "In a terminal, add a folder of videos. They appear here as soon as they are indexed.";
  return { name: "empty", title: "Your library is empty.", text, command: `${command} ~/Videos` };
}

function currentScreen() {
  const { library, libraryFault, search, searchFault } = state;
  if ([libraryFault, searchFault, state.saveFault].some((fault) => fault?.isLocked)) return LOCKED;
  if (!library && libraryFault)
    return { name: "failed", title: "The library cannot be opened.", text: libraryFault.message };
  if (!search) return OPENING;
  if (!library.videos) return emptyMessage(library);
  if (searchFault) return faultMessage(searchFault);
  if (state.answer) return { name: "answer" };
  if (isAsking()) return { name: "loading", title: search.careful ? "Looking closely…" : "Searching…" };
  if (state.chosen) return { name: "video" };
  return libraryScreen();
}

view(() => {
  const { name, title, text, command, button } = currentScreen();
  document.body.dataset.screen = name;
  byId("library").hidden = name !== "library";
  byId("workspace").hidden = !["answer", "video"].includes(name);
  byId("message").hidden = !title;
  showText(byId("message-title"), title);
  showText(byId("message-text"), text);
  showText(byId("command"), command);
  for (const id of ["retry", "unfilter", "unexample"]) byId(id).hidden = id !== button;
});

view(() => state.libraryFault || retryPictures()); // once the server is back

onClick("retry", () => Promise.all([showAddress(), readDays()]));
onClick("unfilter", () => changeSearch(NO_FILTERS));
onClick("unexample", () => changeSearch({ like: "" }));
