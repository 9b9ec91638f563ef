// Joins the gallery and the editor. The address's fragment holds the filters and the open photo.
import {getListing} from "./api.js";
import {classNamed, outlinesOf} from "./boxes.js";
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
let listing = {name: "", states: [], subsets: [], problems: [], photos: []};
/** @type {Map<number, Row>} */
let rowsById = new Map();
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
  moved: (row) => history.replaceState(null, "", linkWith("photo", String(row.id))),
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
  const {id, state, verified, boxes} = session.labelState;
  const row = rowsById.get(id);
  if (!row || session.saving) return;
  // Until the next listing, nothing is known of what follows from the new boxes.
  if (session.past.length) Object.assign(row, {subset: null, problems: []});
  Object.assign(row, {state, verified, fruit: boxes.length, outlines: outlinesOf(boxes)});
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
  if (row) {
    const rows = last ? editor.rows : filtered(listing.photos, choices());
    const list = rows.includes(row) ? rows : [row, ...rows];
    editor.open(list, list.indexOf(row));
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

wireKeys(editor);
byId("search").oninput = () => choose("path", inputById("search").value);
byId("start").onclick = () => (location.hash = linkWith("photo", String(gallery.rows[0].id)));
addEventListener("beforeunload", (event) => unsaved.size && event.preventDefault());
load().then(
  () => {
    if (!location.hash) history.replaceState(null, "", `#${firstChoices(listing.photos)}`);
    route();
    addEventListener("hashchange", route);
    // The person may have been at work in LabelImg.
    addEventListener("focus", () => (byId("editor").hidden ? reload() : editor.refresh()));
  },
  (error) => (byId("shown").textContent = messageOf(error)),
);
