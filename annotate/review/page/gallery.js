// The gallery. Only the cards in view exist, so the number of photos does not matter to scrolling.
import {picturePath} from "./api.js";
import {colourOf} from "./boxes.js";
import {byId, make, stateDot} from "./dom.js";

/** @typedef {import("./api.js").Row} Row */

const LEAST_WIDTH = 210;
const GAP = 12;
const CAPTION = 46;
// Fewer than a browser's six connections, so that a save never waits behind thumbnails.
const LOADS_AT_ONCE = 3;
const SVG = "http://www.w3.org/2000/svg";

/** @param {Row} row */
function outlines(row) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", `0 0 ${row.width} ${row.height}`);
  for (const [name, outline] of row.outlines) {
    const path = svg.appendChild(document.createElementNS(SVG, "path"));
    path.setAttribute("d", outline);
    path.setAttribute("vector-effect", "non-scaling-stroke");
    path.setAttribute("stroke", colourOf(name));
  }
  return svg;
}

/** @param {Row} row */
function cardOf(row) {
  const name = make("span", "name", row.path.slice(row.path.lastIndexOf("/") + 1));
  const boxed = ["labelled", "in-progress", "prelabelled"].includes(row.state);
  const card = make(
    "a",
    "card",
    make("div", "line", stateDot(row.state), name, row.verified ? "✓" : ""),
    make(
      "div",
      "line muted",
      make("span", "name", row.state === "labelled" ? row.subset || row.state : row.state),
      boxed ? `${row.fruit} fruit` : "",
      ),
  );
  if (row.problems.length) card.append(make("span", "flag", row.problems[0].kind));
  card.title = [row.path, ...row.problems.map((problem) => problem.message)].join("\n");
  card.dataset.id = String(row.id);
  return card;
}

export class Gallery {
  /** @param {(row: Row) => string} linkTo */
  constructor(linkTo) {
    this.linkTo = linkTo;
    this.scroller = byId("scroller");
    this.holder = byId("cards");
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Map<number, HTMLElement>} By index. */
    this.cards = new Map();
    /** @type {Set<number>} The cards that have no picture yet. */
    this.waiting = new Set();
    this.loading = 0;
    this.columns = 1;
    this.across = this.down = this.height = 1;
    this.top = 0;
    this.settling = 0;
    this.scroller.addEventListener("scroll", () => this.update(), {passive: true});
    new ResizeObserver(() => this.layOut()).observe(this.scroller);
  }

  /** @param {Row[]} rows */
  show(rows) {
    const before = this.rows;
    this.rows = rows;
    for (const index of this.cards.keys())
      if (JSON.stringify(before[index]) !== JSON.stringify(rows[index])) this.drop(index);
    byId("nothing").hidden = rows.length > 0;
    this.layOut();
  }

  clear() {
    for (const index of this.cards.keys()) this.drop(index);
  }

  /** @param {number} index */
  drop(index) {
    /** @type {HTMLElement} */ (this.cards.get(index)).remove();
    this.cards.delete(index);
    this.waiting.delete(index);
  }

  /** @param {number} index */
  reveal(index) {
    const top = Math.floor(index / this.columns) * this.down;
    const now = this.scroller.scrollTop;
    if (top < now || top + this.down > now + this.height)
      this.scroller.scrollTop = top - (this.height - this.down) / 2;
  }

  layOut() {
    const width = this.holder.clientWidth;
    if (!width) return;
    this.columns = Math.max(1, Math.floor((width + GAP) / (LEAST_WIDTH + GAP)));
    this.across = Math.floor((width + GAP) / this.columns);
    this.down = Math.round((this.across - GAP) * 0.7) + CAPTION + GAP;
    this.height = this.scroller.clientHeight;
    const style = this.holder.style;
    style.setProperty("--card-width", `${this.across - GAP}px`);
    style.setProperty("--card-height", `${this.down - GAP}px`);
    style.height = `${Math.ceil(this.rows.length / this.columns) * this.down}px`;
    for (const [index, card] of this.cards) this.place(card, index);
    this.update();
  }

  /**
   * @param {HTMLElement} card
   * @param {number} index
   */
  place(card, index) {
    card.style.left = `${(index % this.columns) * this.across}px`;
    card.style.top = `${Math.floor(index / this.columns) * this.down}px`;
    card.setAttribute("href", this.linkTo(this.rows[index]));
  }

  update() {
    const top = this.scroller.scrollTop;
    // While whole screens fly past, nothing is prepared that would be gone before it is seen.
    const flying = Math.abs(top - this.top) > this.height / 4;
    const margin = flying ? 0 : this.down;
    this.top = top;
    const first = Math.max(0, Math.floor((top - margin) / this.down)) * this.columns;
    const lastLine = Math.ceil((top + this.height + margin) / this.down);
    const end = Math.min(this.rows.length, lastLine * this.columns);
    for (const index of this.cards.keys())
      if (index < first || index >= end) this.drop(index);
    // Cards stay in the order of their rows, which is the order of the Tab key.
    let following = this.holder.firstElementChild;
    for (let index = first; index < end; index++) {
      const there = this.cards.get(index);
      if (there) {
        following = there.nextElementSibling;
        continue;
      }
      const card = this.holder.insertBefore(cardOf(this.rows[index]), following);
      this.place(card, index);
      this.cards.set(index, card);
      if (this.rows[index].width) this.waiting.add(index);
    }
    clearTimeout(this.settling);
    this.settling = flying ? setTimeout(() => this.update(), 60) : 0;
    this.loadPictures();
  }

  loadPictures() {
    while (!this.settling && this.loading < LOADS_AT_ONCE && this.waiting.size) {
      const firstInView = Math.floor(this.top / this.down) * this.columns;
      const waiting = [...this.waiting].sort((a, b) => a - b);
      const index = waiting[Math.max(waiting.findIndex((each) => each >= firstInView), 0)];
      this.waiting.delete(index);
      this.loadPicture(/** @type {HTMLElement} */ (this.cards.get(index)), this.rows[index]);
    }
  }

  /**
   * @param {HTMLElement} card
   * @param {Row} row
   */
  loadPicture(card, row) {
    const image = new Image();
    image.alt = "";
    this.loading++;
    image.onload = image.onerror = () => {
      if (image.naturalWidth) card.prepend(image, outlines(row));
      this.loading--;
      this.loadPictures();
    };
    image.src = picturePath(row, "thumb");
  }
}
