// Steps through a photo at working zoom, and keeps the small map of what has been seen so.
import {byId, toast} from "./dom.js";
import {area, centreOf, clamp, holds} from "./geometry.js";

/** @typedef {import("./stage.js").Point} Point */

const FRUIT_ON_SCREEN = 40; // pixels across, at working zoom; views overlap by as much
const MOST_SCALE = 4;
const CLOSE_ENOUGH = 0.75;         // of working zoom
const CELLS = 48;                  // along each side of the photo
const VEIL = [102, 112, 106, 170]; // RGBA, over what has not been seen

/**
 * Where views of length `room` start, so that they cover `length` evenly.
 * @type {(length: number, room: number, overlap: number) => number[]}
 */
const startsAlong = (length, room, overlap) => {
  const steps =
    Math.max(Math.ceil((length - room) / Math.max(room - overlap, length / CELLS) - 1e-6), 0);
  return Array.from({length: steps + 1}, (_, i) => (i * (length - room)) / (steps || 1));
};

export class Sweep {
  /** @param {import("./stage.js").Stage} stage */
  constructor(stage) {
    this.stage = stage;
    this.map = /** @type {HTMLCanvasElement} */ (byId("map"));
    /** @type {WeakMap<object, Point[]>} The centres of the cells not yet seen, by session. */
    this.unseen = new WeakMap();
    this.veil = Object.assign(document.createElement("canvas"), {width: CELLS, height: CELLS});
    this.scale = 1;
    this.index = -1;
    this.map.onpointerdown = (event) => this.jump(event);
  }

  /** The photo's size; there is one whenever a session is open. */
  get photo() {
    return this.stage.photo || {width: 0, height: 0};
  }

  // Working zoom stays the same during a sweep.
  reset() {
    const sides = this.stage.editor.fruit.map((box) => Math.sqrt(area(box))).sort((a, b) => a - b);
    const side = sides[sides.length >> 1] || FRUIT_ON_SCREEN;
    this.scale = Math.min(FRUIT_ON_SCREEN / side, MOST_SCALE);
    this.index = -1;
    // A little less zoom often saves a whole row of views.
    const scales = [1, 0.95, 0.9, 0.85].map((part) => part * this.scale);
    const counts = scales.map((scale) => this.viewsAt(scale).length);
    this.scale = scales[counts.indexOf(Math.min(...counts))];
  }

  /** Marks what is in view, if it is close enough, and gives the rest. */
  look() {
    const {editor: {session}, view} = this.stage;
    const {width, height} = this.photo;
    if (!session) return [];
    const cells = this.unseen.get(session) ||
      Array.from({length: CELLS * CELLS}, (_, i) => ({
                                            x: ((i % CELLS) + 0.5) * (width / CELLS),
                                            y: (Math.floor(i / CELLS) + 0.5) * (height / CELLS),
                                          }));
    const shown = this.viewAt(-view.x / view.scale, -view.y / view.scale, view.scale);
    if (view.scale < CLOSE_ENOUGH * this.scale) return cells;
    const rest = cells.filter((cell) => !holds(shown, cell));
    this.unseen.set(session, rest);
    return rest;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} scale
   */
  viewAt(x, y, scale) {
    const {width, height} = this.stage.size;
    return {xmin: x, ymin: y, xmax: x + width / scale, ymax: y + height / scale};
  }

  /**
   * Row by row, and every other row backwards.
   * @param {number} scale
   */
  viewsAt(scale) {
    const {xmax: across, ymax: down} = this.viewAt(0, 0, scale);
    const overlap = FRUIT_ON_SCREEN / scale;
    const lefts = startsAlong(this.photo.width, across, overlap);
    return startsAlong(this.photo.height, down, overlap)
      .flatMap((y, row) =>
                 (row % 2 ? [...lefts].reverse() : lefts).map((x) => this.viewAt(x, y, scale)));
  }

  /** @param {boolean} back Forwards, it leaves out the views that have been seen. */
  step(back) {
    if (this.index < 0) this.reset();
    const [views, unseen] = [this.viewsAt(this.scale), this.look()];
    this.index = back ? clamp(this.index - 1, 0, views.length - 1)
                      : views.findIndex((view) => unseen.some((cell) => holds(view, cell)));
    const view = views[this.index];
    if (view) this.stage.centreOn(centreOf(view), Math.max(this.scale, this.stage.fitScale));
    else this.stage.fit();
    if (!view) toast("You have seen the whole photo.");
  }

  /** Where the photo lies on the map, in the map's own pixels. */
  get placement() {
    const [map, {width, height}] = [this.map, this.photo];
    const scale = Math.min(map.width / width, map.height / height);
    return {scale, x: (map.width - width * scale) / 2, y: (map.height - height * scale) / 2};
  }

  /** @param {PointerEvent} event */
  jump({offsetX, offsetY}) {
    const {scale, x, y} = this.placement;
    const density = this.map.width / this.map.clientWidth;
    const point = {x: (offsetX * density - x) / scale, y: (offsetY * density - y) / scale};
    this.stage.centreOn(point, Math.max(this.scale, this.stage.view.scale));
  }

  paint() {
    if (!this.stage.editor.session) return;
    const {map, stage: {bitmap, view, size}, photo: {width, height}} = this;
    map.width = map.clientWidth * devicePixelRatio; // which also wipes it
    map.height = map.clientHeight * devicePixelRatio;
    const unseen = this.look();
    byId("seen").textContent = `${Math.floor(100 - (100 * unseen.length) / CELLS ** 2)}% seen`;
    if (!bitmap || !bitmap.width) return;
    const pen = /** @type {CanvasRenderingContext2D} */ (map.getContext("2d"));
    const {scale, x, y} = this.placement;
    pen.setTransform(scale, 0, 0, scale, x, y);
    pen.drawImage(bitmap, 0, 0, width, height);
    // A pixel for each cell, since thousands of rectangles take far longer.
    const veil = new ImageData(CELLS, CELLS);
    for (const cell of unseen) {
      const [column, row] = [cell.x / width, cell.y / height].map((at) => Math.floor(at * CELLS));
      veil.data.set(VEIL, 4 * (row * CELLS + column));
    }
    this.veil.getContext("2d")?.putImageData(veil, 0, 0);
    pen.drawImage(this.veil, 0, 0, width, height);
    if (this.stage.fitted) return;
    pen.strokeStyle = "#f0a11c";
    pen.lineWidth = (2 * devicePixelRatio) / scale;
    pen.strokeRect(-view.x / view.scale, -view.y / view.scale, size.width / view.scale,
                   size.height / view.scale);
  }
}
