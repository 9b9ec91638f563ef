// Keeps each open page on other photos. A page claims the photo that it shows and the next one.
import {postClaims, reviewer} from "./api.js";
import {toast} from "./dom.js";

/** @typedef {import("./api.js").Row} Row */

const MOST_OFFERED = 500;

export class Claims {
  constructor() {
    this.page = Math.floor(Math.random() * Number.MAX_SAFE_INTEGER);
    /** @type {Map<number, import("./api.js").Taken>} Others have these open, or accepted them. */
    this.taken = new Map();
    this.warned = false;
    /** @type {Promise<unknown>} Claims go in turn, since each replaces the last. */
    this.last = Promise.resolve();
    addEventListener("pagehide", () => postClaims(this.page, []).catch(() => null));
  }

  /**
   * Claims the first free photos, and gives up the rest. It cannot fail: without claims, two
   * people's changes are still merged.
   * @param {Row[]} rows
   * @param {Row[]} accepted Those that were accepted here, and may not be saved yet.
   */
  claim(rows, accepted = []) {
    const offered = rows.slice(0, MOST_OFFERED);
    const send = async () => {
      const {taken, namesake} = await postClaims(
        this.page, offered.map((row) => [row.id, row.verified || accepted.includes(row)]));
      for (const row of offered) this.taken.delete(row.id);
      for (const each of taken) this.taken.set(each.id, each);
      if (!namesake || this.warned) return;
      this.warned = true;
      toast(
        `Another page is open as ${reviewer.name}. Each person can give a name in the gallery.`);
    };
    return (this.last = this.last.then(send).catch(() => null));
  }

  /** @param {Row} row */
  isFree(row) {
    return !this.taken.has(row.id);
  }
}
