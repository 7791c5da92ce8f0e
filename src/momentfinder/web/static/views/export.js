// The dialog that exports the selects. The browser remembers the format and the handles.

import { postJson } from "../lib/api.js";
import { byId, element, onClick, showList } from "../lib/dom.js";
import { counted, totalLength } from "../lib/format.js";
import { lengthOf } from "../lib/spans.js";
import { state } from "../model/state.js";
import { videoOf } from "../model/videos.js";

const [dialog, format, handles] = ["export-dialog", "format", "handles"].map(byId);
let exporting = null;

const atHand = () => state.selects.filter((select) => videoOf(select).available);

function showNotes(...notes) {
  const away = state.selects.length - atHand().length;
  const all = [away && `Left out, since the video is unplugged or gone: ${counted(away, "select")}.`, ...notes];
  showList(byId("export-notes"), "line", all.filter(Boolean), String, (text, part) => (part().textContent = text));
}

async function download(signal) {
  const order = { format: format.value, handles: handles.valueAsNumber || 0, selects: atHand() };
  const response = await postJson("export", order, signal);
  const [href, name] = [URL.createObjectURL(await response.blob()), `selects.${order.format}`];
  element("a", { href, download: name }).click();
  setTimeout(URL.revokeObjectURL, 60_000, href);
  return [`${name} is in your downloads.`, ...JSON.parse(response.headers.get("Export-Warnings"))];
}

onClick("open-export", () => {
  byId("export-title").textContent =
    `Export ${counted(atHand().length, "select")} · ${totalLength(atHand(), lengthOf)}`;
  byId("export").disabled = !atHand().length;
  showNotes();
  dialog.showModal();
});

byId("export-form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (exporting) return;
  exporting = new AbortController();
  showNotes(format.value === "mp4" ? "Joining the selects. Closing this stops it." : "Exporting…");
  showNotes(...(await download(exporting.signal).catch(({ message }) => [message])));
  exporting = null;
});
dialog.addEventListener("close", () => exporting?.abort());

for (const control of [format, handles]) {
  control.value = localStorage.getItem(`export ${control.id}`) ?? control.value;
  control.addEventListener("input", () => localStorage.setItem(`export ${control.id}`, control.value));
}
