// The one queue of writes. An edit shows at once, and is sent in its turn until the server has it.
//
// Until then the browser's storage holds it too, so it outlasts a reload, and other tabs take it up.
// They may all send it: the server makes an edit once, however often it gets that id.

import { getJson, postJson } from "../lib/api.js";
import { newsIn, state, update } from "./state.js";
import { applySteps } from "./steps.js";

const RETRY_PAUSE = 2000; // milliseconds
const PATIENCE = 30_000; // a connection that died in silence must not hold up the queue
const READING_PAUSE = 15_000; // `teach`, or another device, may have changed something

const prefix = () => `edit ${state.library.id} `;
const keyOf = ({ id }) => prefix() + id;

let latestStamp = 0;

/** Ids sort in the order in which they were made. */
export function newId() {
  latestStamp = Math.max(Date.now(), latestStamp + 1);
  return `${latestStamp}-${crypto.getRandomValues(new Uint32Array(1))[0].toString(36)}`;
}

export const unsavedEdits = () => state.queue.filter(({ isSaved }) => !isSaved);

function show(queue, stored = state.stored) {
  const steps = queue.flatMap((edit) => edit.steps);
  const { marks, selects } = applySteps(stored, steps);
  update({ queue, stored, marks, selects });
}

function add(edit) {
  if (!state.queue.some(({ id }) => id === edit.id)) show([...state.queue, edit]);
  sync();
}

export function enqueue(label, steps, id = newId()) {
  const edit = { version: 1, id, label, steps };
  add(edit);
  localStorage.setItem(keyOf(edit), JSON.stringify(edit));
}

/** Give up an edit that the server refuses, so that those behind it are saved. */
export function discard(edit) {
  localStorage.removeItem(keyOf(edit));
  show(state.queue.filter(({ id }) => id !== edit.id));
  update({ saveFault: null });
  sync();
}

async function sendAll() {
  for (let edit; (edit = unsavedEdits()[0]);) {
    try {
      await postJson(
        "edits",
        { id: edit.id, library: state.library.id, steps: edit.steps },
        AbortSignal.timeout(PATIENCE),
      );
    } catch (fault) {
      const isSettled = fault.isRefusal && !localStorage.getItem(keyOf(edit)); // another tab has discarded it
      if (!isSettled) return update({ saveFault: fault });
    }
    localStorage.removeItem(keyOf(edit));
    update({ queue: state.queue.map((each) => (each === edit ? { ...edit, isSaved: true } : each)) });
  }
  update({ saveFault: null });
}

/** A saved edit leaves the queue only when the server's lists show it, so nothing flickers or seems lost. */
async function readBack() {
  const [marks, selects] = await Promise.all(
    ["marks", "selects"].map((route) => getJson(route, {}, AbortSignal.timeout(PATIENCE))),
  );
  const { stored } = newsIn({ stored: { marks, selects } });
  if (stored || unsavedEdits().length < state.queue.length) show(unsavedEdits(), stored);
}

let running = Promise.resolve();
let waiting = null;
let timer;

async function readAndPlanNextRound() {
  update({
    readFault: await readBack().then(
      () => null,
      (fault) => fault,
    ),
  });
  clearTimeout(timer);
  timer = setTimeout(sync, state.readFault || state.queue.length ? RETRY_PAUSE : READING_PAUSE);
}

/** Send what waits, and read the result. Rounds never overlap, so an old list cannot replace a newer one. */
export function sync() {
  waiting ??= running = running.then(async () => {
    waiting = null;
    await sendAll();
    await readAndPlanNextRound();
  });
  return waiting;
}

/** Take up the edits that an earlier visit left unsaved, and from now on those of other tabs. */
export async function openQueue() {
  await readAndPlanNextRound();
  const left = Object.keys(localStorage).filter((key) => key.startsWith(prefix()));
  for (const key of left.sort()) add(JSON.parse(localStorage.getItem(key)));
  addEventListener(
    "storage",
    ({ key, newValue }) => key?.startsWith(prefix()) && newValue && add(JSON.parse(newValue)),
  );
  addEventListener("focus", sync);
}
