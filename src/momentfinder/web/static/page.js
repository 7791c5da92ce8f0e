// The entry point. Each module attaches itself to its part of the page.

import "./keys.js";
import "./results.js";
import "./said.js";
import "./scope.js";
import "./teaching.js";
import "./timeline.js";
import "./tray.js";
import "./trimmer.js";
import "./viewer.js";
import { showAddress } from "./search.js";

addEventListener("popstate", showAddress);
showAddress();
