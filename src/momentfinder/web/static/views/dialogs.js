// What all dialogs share.

import { byId, onClick } from "../lib/dom.js";

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.querySelector(".close").addEventListener("click", () => dialog.close());
}
onClick("open-help", () => byId("help-dialog").showModal());
