// Which photos the gallery shows. The choices live in the address, so a reload keeps them.
import {classes} from "./boxes.js";
import {choice, counted, fill, make, stateDot} from "./dom.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./api.js").Listing} Listing
 */

const MOST_CHOICES = 40;

/**
 * @type {{name: string, of: (row: Row) => (string | null)[], order?: (all: Listing) =>
 *   string[]}[]}
 */
const FILTERS = [
  {name: "state", of: (row) => [row.state], order: (all) => all.states},
  {
    name: "accepted",
    of: (row) => (row.state === "labelled" ? [row.verified ? "yes" : "no"] : []),
  },
  {name: "subset", of: (row) => [row.subset], order: (all) => all.subsets},
  {
    name: "problem",
    of: (row) => [...new Set(row.problems.map((problem) => problem.kind))],
    order: (all) => all.problems.map(([kind]) => kind),
  },
  {name: "class", of: (row) => row.outlines.map(([name]) => name), order: () => classes},
  {name: "split", of: (row) => [row.split], order: () => ["train", "val", "test"]},
  {name: "author", of: (row) => [row.author]},
  {name: "tag", of: (row) => row.tags},
];

/** @param {string} text */
const folded = (text) => text.normalize().toLowerCase();

/**
 * @param {Row[]} rows
 * @param {URLSearchParams} choices
 * @param {string} [except] A filter to leave out.
 */
export function filtered(rows, choices, except) {
  const words = folded((choices.get("path") || "").trim());
  const chosen = FILTERS.filter(({name}) => name !== except && choices.has(name));
  return rows.filter(
    (row) => chosen.every(({name, of}) => of(row).includes(choices.get(name))) &&
      (!words || folded(row.path).includes(words)),
  );
}

/**
 * What most needs correcting: the latest round of picks that is not done, else all pre-labels.
 * Photos that were begun come first.
 * @param {Row[]} rows
 */
export function firstChoices(rows) {
  if (rows.some((row) => row.state === "in-progress"))
    return new URLSearchParams("state=in-progress");
  const waiting = rows.filter((row) => row.state === "prelabelled");
  const choices = new URLSearchParams(waiting.length ? "state=prelabelled" : "");
  const rounds = waiting.flatMap((row) => row.tags).filter((tag) => /^picked=\d+$/.test(tag));
  const latest = rounds.sort((a, b) => a.localeCompare(b, "en", {numeric: true})).pop();
  if (latest) choices.set("tag", latest);
  return choices;
}

/**
 * Each choice shows how many photos it would give, along with the other filters.
 * @param {Listing} listing
 * @param {URLSearchParams} choices
 * @param {(name: string, value: string) => void} choose "" clears the filter.
 */
export function showFilters(listing, choices, choose) {
  const titles = new Map(listing.problems);
  const lines = [];
  for (const {name, of, order} of FILTERS) {
    /** @type {Map<string, number>} */
    const counts = new Map(choices.getAll(name).map((value) => [value, 0]));
    const rows = filtered(listing.photos, choices, name);
    for (const row of rows)
      for (const value of of (row))
        if (value) counts.set(value, (counts.get(value) || 0) + 1);
    if (!counts.size) continue;
    lines.push(make("h2", "", name));
    /** @type {(value: string, count: number) => HTMLElement} */
    const line = (value, count) => {
      const chosen = (choices.get(name) || "") === value;
      const element = choice(
        chosen,
        () => choose(name, chosen ? "" : value),
        name === "state" && value ? stateDot(value) : "",
        make("span", "name", value || "all"),
        make("span", "muted", counted(count)),
      );
      element.title = (name === "problem" && titles.get(value)) || value;
      return element;
    };
    if (name === "state") lines.push(line("", rows.length));
    const rank = order ? order(listing) : [];
    const values =
      [...counts].sort(([a], [b]) => rank.indexOf(a) - rank.indexOf(b) || a.localeCompare(b));
    for (const [value, count] of values.slice(0, MOST_CHOICES)) lines.push(line(value, count));
  }
  fill("filters", lines);
}
