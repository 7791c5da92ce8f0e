// The entry point. The page has three layers, and each imports only those below it:
//
//   views/  draw the state, and turn clicks and keys into calls of the model
//   model/  change the state, and talk to the server
//   lib/    know nothing of the state

import "./views/backlog.js";
import "./views/bar.js";
import "./views/counts.js";
import "./views/dialogs.js";
import "./views/double-clicks.js";
import "./views/export.js";
import "./views/filters.js";
import "./views/hits.js";
import "./views/keys.js";
import "./views/library.js";
import "./views/naming.js";
import "./views/opened.js";
import "./views/photo.js";
import "./views/player.js";
import "./views/screens.js";
import "./views/search-box.js";
import "./views/teaching.js";
import "./views/timeline.js";
import "./views/tray.js";
import "./views/trimmer.js";
import "./views/verdict.js";
import "./views/viewer.js";
import { followLibrary } from "./model/library.js";
import { openQueue } from "./model/queue.js";
import { showAddress } from "./model/search.js";
import { takeOverSelects } from "./model/selects.js";
import { restoreHistory } from "./model/undo.js";

await followLibrary();
restoreHistory();
await openQueue();
takeOverSelects();
addEventListener("popstate", showAddress);
showAddress();
