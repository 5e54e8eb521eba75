// Keeping the work on the server's disk, and taking in what other tabs have done. See `store.py`.

import { $, setText, update } from "./dom.js";
import { tell } from "./notice.js";
import { isWorking } from "./pump.js";
import { newId, records, takeIn, textOf, unsent, write } from "./records.js";
import { regroup } from "./shelves.js";
import { ask, Offline } from "./socket.js";
import { DESK_KEYS, on, state, whole } from "./state.js";
import { dropEarlierVersions, heldByTab, hold, packed, unpacked } from "./storage.js";

const SAVE_MILLISECONDS = 300;
const LOOK_MILLISECONDS = 1000;
/** In characters. A browser may drop a longer message from a tab that is closing. */
const LONGEST_LAST_SAVE = 32_000;
const FOLDER_KEY = "pcgrl-studio-folder";

const desk = { id: null, writer: newId(), earlier_writer: null };
let [folder, store, revision] = [null, null, 0];
/** How often the desk has changed, and how many of those changes the server has. */
let [deskChanges, savedChanges] = [0, 0];
/** The history that the server has. */
let saved = {};
let isSaving = false;
let timer = null;
let failure = null;
let isTabUpToDate = false;

export const isSaved = () => desk.id !== null && deskChanges === savedChanges && !unsent.size;

/** Says where the work is. The browser remembers the last folder that had any, in case the studio is started in another. */
function showFolder() {
  folder = state.listing.workFolder;
  const earlier = localStorage.getItem(FOLDER_KEY) ?? folder;
  const elsewhere = ` Your earlier work is in ${earlier}. To see it, start the studio with that as its --work.`;
  setText($("work-folder"), `Your work is kept in ${folder}.${earlier === folder ? "" : elsewhere}`);
}

/** The server may have come back in another folder, which must not fill up with this one's shelves. */
async function reconnect() {
  if (folder === state.listing.workFolder) return true;
  if (isSaved()) await new Promise(() => location.reload());
  tell(`The studio has moved from ${folder}. This tab had unsaved work, so all its levels were copied.`, { stays: true });
  showFolder();
  return true;
}

/** Returns whether the desk is this tab's own, and not one that it took over from a closed tab. */
export async function load() {
  if (desk.id) return reconnect();
  showFolder();
  const held = heldByTab();
  const found = await ask("load", { desk: held.desk ?? null }).catch((error) => {
    if (error instanceof Offline) throw error;
    showFailure(error);
    return { store: null, revision: 0, records: {}, desk: null };
  });
  const unsaved = JSON.parse(held.state ?? "{}");
  const isOwn = found.desk?.id === held.desk;
  const stored = isOwn || !unsaved.draft ? found.desk : null;
  // A tab that was closed and restored must not overwrite what another has done at its desk since.
  const isOvertaken = stored && unsaved.draft && !held.writers?.includes(stored.writer);
  const history = held.history ?? stored?.history;
  Object.assign(state, JSON.parse(stored?.state ?? "{}"), unsaved, history && unpacked(JSON.parse(history)));
  Object.assign(desk, { id: stored?.id ?? held.desk ?? newId(), earlier_writer: stored?.writer ?? null });
  if (isOvertaken) desk.id = newId();
  else if (!held.history) saved = { past: state.past, future: state.future };
  ({ store, revision } = found);
  takeIn(found.records);
  takeIn(held.records ?? {}, { areUnsent: true });
  regroup();
  return isOwn || Boolean(unsaved.draft);
}

/** The oldest steps give way if all would be too long to send. */
function historyText(longest) {
  for (let steps = Math.max(state.past.length, state.future.length); ; steps >>= 1) {
    const text = JSON.stringify(packed(state.past.slice(-steps), state.future.slice(-steps)));
    if (text.length <= longest || steps <= 1) return text;
  }
}

/** What the server lacks, with records up to about this many characters. */
function lacking(room) {
  const texts = {};
  const part = state.listing.limits.messageBytes / 4;
  for (const id of unsent.keys()) {
    if (room < 0) break;
    texts[id] = textOf(id);
    room -= texts[id]?.length ?? 0;
  }
  if (deskChanges === savedChanges) return { state: null, history: null, records: texts };
  const own = Object.fromEntries(DESK_KEYS.map((key) => [key, key === "draft" ? whole(state.draft) : state[key]]));
  const isNew = (saved.past !== state.past || saved.future !== state.future) && state.past.length + state.future.length;
  return { state: JSON.stringify(own), history: isNew ? historyText(part) : null, records: texts };
}

async function send() {
  const { records: texts, ...parts } = lacking(state.listing.limits.messageBytes / 4);
  const sent = { changes: deskChanges, past: state.past, future: state.future, unsent: new Map(unsent) };
  const answer = await ask("save", { store, revision, records: texts, desk: { ...desk, ...parts } });
  if (answer.store !== store) {
    // The server's file is not the one that this tab read, so the tab may have the only copy.
    [store, revision] = [answer.store, 0];
    for (const record of records.values()) write(record);
    return sendWholeDesk();
  }
  for (const id of Object.keys(texts)) if (unsent.get(id) === sent.unsent.get(id)) unsent.delete(id);
  revision = answer.revision;
  if (Object.keys(texts).length || parts.history) localStorage.setItem(FOLDER_KEY, folder);
  if (takeIn(answer.records)) regroup();
  if (answer.isDeskTaken) {
    [desk.id, isTabUpToDate] = [newId(), false];
    return sendWholeDesk();
  }
  if (parts.state) [savedChanges, saved] = [sent.changes, sent];
  if (!isTabUpToDate && !unsent.size && parts.state) {
    dropEarlierVersions();
    isTabUpToDate = hold({ desk: desk.id });
  }
}

function sendWholeDesk() {
  saved = {};
  deskChanges++;
}

async function save() {
  clearTimeout(timer);
  timer = null;
  if (isSaving || !desk.id || state.isOffline) return;
  isSaving = true;
  try {
    await send();
    showFailure(null);
  } catch (error) {
    if (!(error instanceof Offline)) showFailure(error);
  }
  isSaving = false;
  if (!isSaved() && !failure && (unsent.size || !isWorking())) saveSoon();
}

function saveSoon() {
  timer ??= setTimeout(save, SAVE_MILLISECONDS);
}

function showFailure(error) {
  failure = error;
  setText($("unsaved"), error ? `Your work is not being saved. ${error.message} Until then, download what you need.` : "");
  update($("unsaved"), { hidden: !error });
  update($("work-folder"), { hidden: Boolean(error) });
}

on([...DESK_KEYS, "past", "future"].join(" "), () => {
  deskChanges++;
  // The generator's frames can wait for the next look.
  if (!isWorking() || saved.past !== state.past) saveSoon();
});
on("shelves", saveSoon);
// With nothing to save, this only takes in the changes of other tabs.
setInterval(() => (document.hidden && isSaved()) || save(), LOOK_MILLISECONDS);
addEventListener("visibilitychange", save);

addEventListener("beforeunload", (event) => {
  const isWorth = state.past.length || unsent.size;
  if (!desk.id || isSaved() || !isWorth) return;
  const isLong = JSON.stringify(lacking(LONGEST_LAST_SAVE)).length > LONGEST_LAST_SAVE;
  if (failure || state.isOffline || isLong) event.preventDefault();
  // This goes out while the browser asks.
  if (isLong) save();
});
addEventListener("pagehide", () => {
  if (!desk.id || isSaved()) return;
  // The page is gone before any answer comes, so a reload finds the same in the tab's own storage.
  send().catch(() => {});
  const all = { desk: desk.id, writers: [desk.writer, desk.earlier_writer], ...lacking(Infinity) };
  isTabUpToDate = false;
  if (hold(all)) dropEarlierVersions();
  else hold({ ...all, history: null }) || hold({ ...all, history: null, records: {} });
});
