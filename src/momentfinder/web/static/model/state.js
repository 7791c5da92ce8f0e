// All that the page knows. `update` alone changes it, and each `view` is drawn again when what it read changes.
// Values are replaced, never changed in place.

const values = {
  // The library (library.js, videos.js, days.js, scope.js)
  library: null, // the answer of api/library
  backlog: null, // of api/backlog
  days: null, // of api/days
  place: null, // the `id` and the `name` of the folder or video that is searched
  videosById: new Map(), // only those that have been on show
  libraryFault: null,

  // The search (search.js, answers.js)
  search: null, // the parameters of api/search, as the address holds them
  typed: "", // what the search box holds
  answer: null,
  searchFault: null, // why there is no answer
  refreshFault: null, // why the answer is out of date

  // The moment in the viewer (moments.js, trimming.js, playback.js)
  chosen: null,
  draft: null, // its span while a handle is held
  time: 0,
  playing: false,
  playerNote: "",
  curve: null, // the relevance over its video

  // The user's work (queue.js, undo.js)
  stored: { marks: [], selects: [] }, // as the server last gave it
  queue: [], // the edits that `stored` does not show yet
  saveFault: null,
  readFault: null, // why `stored` is out of date
  marks: [], // `stored` with the queue applied
  selects: [],
  trims: [], // the times that the user gave to hits, latest last
  undos: [],
  redos: [],
  reassured: null, // the press that was last answered with "it is already so"

  notice: null,
  trayIsOpen: false,
  unfolded: {}, // how many days the library shows, and how many videos of each
};

const views = [];
const stale = new Set();
let drawing = null;

export const state = new Proxy(values, {
  get(_, name) {
    drawing?.reads.add(name);
    return values[name];
  },
  set(_, name) {
    throw new TypeError(`Change state.${name} with update().`);
  },
});

function drawStale() {
  for (const each of stale) {
    stale.delete(each);
    each.reads.clear();
    drawing = each;
    try {
      each.draw();
    } catch (error) {
      reportError(error); // the other views are still drawn
    }
    drawing = null;
  }
}

function drawSoon(each) {
  if (!stale.size) queueMicrotask(drawStale);
  stale.add(each);
}

export function update(changes) {
  const changed = Object.keys(changes).filter((name) => values[name] !== changes[name]);
  Object.assign(values, changes);
  views.filter(({ reads }) => changed.some((name) => reads.has(name))).forEach(drawSoon);
}

export function view(draw) {
  views.push({ draw, reads: new Set() });
  drawSoon(views.at(-1));
}

/** Of what the server sent, only the parts that differ, so that asking again redraws nothing. */
export const newsIn = (fetched) =>
  Object.fromEntries(
    Object.entries(fetched).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(values[name])),
  );
