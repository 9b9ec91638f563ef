// Joins the gallery and the editor. The address's fragment holds the filters and the open photo.
import {getListing, getMistakes, reviewer} from "./api.js";
import {classNamed, isRegion, outlinesOf} from "./boxes.js";
import {button, byId, counted, fill, inputById, make, messageOf, toast} from "./dom.js";
import {Editor} from "./editor.js";
import {filtered, firstChoices, showFilters} from "./filters.js";
import {Gallery} from "./gallery.js";
import {wireKeys} from "./keys.js";
import {offerSubsets} from "./panel.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./session.js").Session} Session
 */

/** @type {import("./api.js").Listing} */
let listing =
  {name: "", user: "", least_score: 0, states: [], subsets: [], problems: [], photos: []};
/** @type {Map<number, Row>} */
let rowsById = new Map();
/** @type {import("./api.js").Mistake[]} The queue, while the editor goes through it. */
let mistakes = [];
/** @type {Set<Session>} */
const unsaved = new Set();
let changes = 0;  // since the page was opened
let listedAt = 0; // that count, when the listing was asked for

const choices = () => new URLSearchParams(location.hash.slice(1));

/**
 * @param {string} name
 * @param {string} value "" removes it.
 */
function linkWith(name, value) {
  const next = choices();
  if (value) next.set(name, value);
  else next.delete(name);
  return `#${next}`;
}

const gallery = new Gallery((row) => linkWith("photo", String(row.id)));
const editor = new Editor({
  moved: (row) => {
    history.replaceState(null, "", linkWith("photo", String(row.id)));
    showUnsaved();
  },
  shown: showUnsaved,
  changed: noteChange,
  leave: () => (location.hash = linkWith("photo", "")),
});

// A save can fail after the person has moved on, so failures stay in view until they are settled.
function showUnsaved() {
  const stuck = [...unsaved].filter((session) => !session.saving && session !== editor.session);
  byId("unsaved").hidden = !stuck.length;
  if (!stuck.length) return;
  const {id, path} = stuck[0].labelState;
  fill("unsaved", [
    make("p", "", `Not saved: ${path}${stuck.length > 1 ? ` and ${stuck.length - 1} more` : ""}`),
    button("primary", () => (location.hash = linkWith("photo", String(id))), "Open"),
  ]);
}

/** @param {Session} session */
function noteChange(session) {
  changes++;
  if (session.unsaved) unsaved.add(session);
  else unsaved.delete(session);
  showUnsaved();
  const {id, state, verified, author} = session.labelState;
  const boxes = session.labelState.boxes.filter((box) => !isRegion(box));
  const row = rowsById.get(id);
  if (!row || session.saving) return;
  // Until the next listing, nothing is known of what follows from the new boxes.
  if (session.past.length) Object.assign(row, {subset: null, problems: []});
  Object.assign(row, {state, verified, author, fruit: boxes.length, outlines: outlinesOf(boxes)});
  if (byId("gallery").hidden) return;
  gallery.clear();
  showGallery();
  reload();
}

/**
 * @param {string} name
 * @param {string} value
 */
function choose(name, value) {
  history.replaceState(null, "", linkWith(name, value));
  byId("scroller").scrollTop = 0;
  showGallery();
}

function showGallery() {
  const rows = filtered(listing.photos, choices());
  const open = listing.photos.filter((row) => /labelled|in-progress/.test(row.state));
  const done = open.filter((row) => row.state === "labelled").length;
  byId("shown").textContent = `${counted(rows.length)} ${rows.length === 1 ? "photo" : "photos"}`;
  byId("done").textContent = `${counted(done)} of ${counted(open.length)} labelled`;
  /** @type {HTMLProgressElement} */ (byId("progress")).value = done / Math.max(open.length, 1);
  inputById("start").disabled = !rows.length;
  showFilters(listing, choices(), choose);
  gallery.show(rows);
}

function route() {
  const row = rowsById.get(Number(choices().get("photo")));
  const last = byId("editor").hidden ? null : editor.rows[editor.index];
  inputById("search").value = choices().get("path") || "";
  byId("editor").hidden = !row;
  byId("gallery").hidden = Boolean(row);
  gallery.clear();
  const place = mistakes.findIndex((mistake) => mistake.photo === row?.id);
  if (place >= 0) {
    editor.open(mistakes.flatMap((mistake) => rowsById.get(mistake.photo) || []), place, mistakes);
    return;
  }
  const goesOn = last && !mistakes.length;
  mistakes = [];
  if (row) {
    const rows = goesOn ? editor.rows : filtered(listing.photos, choices());
    const list = rows.includes(row) ? rows : [row, ...rows];
    editor.open(list, list.indexOf(row), []);
    return;
  }
  editor.close();
  showUnsaved();
  showGallery();
  if (last) gallery.reveal(gallery.rows.findIndex((each) => each.path >= last.path));
  byId("scroller").focus();
  if (changes !== listedAt) reload();
}

async function load() {
  const asked = changes;
  const fresh = await getListing();
  if (asked !== changes || !byId("editor").hidden) return;
  listedAt = asked;
  listing = fresh;
  rowsById = new Map(listing.photos.map((row) => [row.id, row]));
  const names = new Set(listing.photos.flatMap((row) => row.outlines.map(([name]) => name)));
  [...names].sort().forEach(classNamed);
  offerSubsets(listing.subsets);
  byId("name").textContent = listing.name;
  document.title = `${listing.name} · cit review`;
}

function reload() {
  load().then(
    () => byId("gallery").hidden || showGallery(),
    (error) => toast(messageOf(error)),
  );
}

async function start() {
  const rows = gallery.rows;
  await editor.claims.claim(rows);
  const row = rows.find((each) => editor.claims.isFree(each));
  if (row) location.hash = linkWith("photo", String(row.id));
  else toast("Other people have all of these photos.");
}

async function startOnMistakes() {
  const found = await getMistakes();
  const shown = new Set(gallery.rows.map((row) => row.id));
  mistakes = found.mistakes.filter(({photo}) => shown.has(photo)).sort((a, b) => b.rank - a.rank);
  if (mistakes.length) location.hash = linkWith("photo", String(mistakes[0].photo));
  else if (!found.run) toast("Finding mistakes takes a model of your own: run cit-train first.");
  else toast(`${found.run} finds no mistake in these photos. It knows those that cit-eval scored.`);
}

function nameReviewer() {
  const name = inputById("reviewer").value.trim();
  localStorage.setItem("reviewer", name);
  reviewer.name = name || listing.user;
}

wireKeys(editor);
inputById("reviewer").value = localStorage.getItem("reviewer") || "";
byId("reviewer").oninput = nameReviewer;
byId("mistakes").onclick = () => startOnMistakes().catch((error) => toast(messageOf(error)));
byId("search").oninput = () => choose("path", inputById("search").value);
byId("start").onclick = start;
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
load().then(
  () => {
    if (!location.hash) history.replaceState(null, "", `#${firstChoices(listing.photos)}`);
    editor.leastScore = listing.least_score;
    inputById("reviewer").placeholder = `Your name (${listing.user})`;
    nameReviewer();
    route();
    addEventListener("hashchange", route);
    // The person may have been at work in LabelImg.
    addEventListener("focus", () => (byId("editor").hidden ? reload() : editor.refresh()));
  },
  (error) => (byId("shown").textContent = messageOf(error)),
);
