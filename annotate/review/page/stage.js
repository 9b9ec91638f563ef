// The canvas: zooming, and selecting, drawing, moving and resizing boxes with the pointer.
import {cornersOf} from "./api.js";
import {IGNORE, isRegion, newBox, shifted} from "./boxes.js";
import {byId} from "./dom.js";
import {area, centreOf, clamp, holds} from "./geometry.js";
import {paint} from "./paint.js";
import {loadPicture} from "./pictures.js";
import {Sweep} from "./sweep.js";

/**
 * @typedef {import("./boxes.js").Box} Box
 * @typedef {{x: number, y: number}} Point
 * @typedef {{box: Box, x: number, y: number}} Grip Each of x and y is -1, 0 or 1: which edge.
 *
 * @typedef {object} Drag
 * @property {Point} start
 * @property {Point} screen
 * @property {"edit" | "select" | "pan"} job
 * @property {number} button
 * @property {Grip | null} grip
 * @property {boolean} moved If it never does, it is a click.
 * @property {boolean} stray As a click it was meant for something else, and adds no box.
 * @property {Box | null} box As the drag has made it.
 */

const REACH = 6;      // screen pixels, within which the pointer takes an edge or a small box
const LEAST_DRAG = 4; // below which it was a click
const MOST_ZOOM = 40;
const FOCUS_MS = 150; // the most from the window's focus to the press that gave it

/** @type {(a: number, b: number) => [number, number]} */
const ordered = (a, b) => (a < b ? [a, b] : [b, a]);

export class Stage {
  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("canvas"));
    /** @type {import("./api.js").LabelState | null} */
    this.photo = null;
    /** @type {ImageBitmap | null} */
    this.bitmap = null;
    this.size = {width: 1, height: 1};
    this.view = {scale: 1, x: 0, y: 0};
    this.fitted = true;
    /** @type {"" | "fruit" | "region"} What the next drag draws, even over a box. */
    this.drawing = "";
    this.brightness = 0;
    this.boxesHidden = false;
    /** @type {Point | null} */
    this.pointer = null;
    /** @type {Drag | null} */
    this.drag = null;
    this.frame = 0;
    this.sweep = new Sweep(this);
    this.mapped = this.view;
    this.focusedAt = -Infinity;
    addEventListener("focus", (event) => (this.focusedAt = event.timeStamp));

    const canvas = this.canvas;
    canvas.onpointerdown = (event) => this.press(event);
    // Only this event counts clicks. A double click in the gallery ends here.
    canvas.onmousedown = ({detail}) => {
      if (this.drag && detail > 1) this.drag.stray = true;
    };
    canvas.onpointermove = (event) => this.move(event);
    canvas.onpointerup = () => this.release();
    canvas.onpointercancel = () => this.cancel();
    canvas.onpointerleave = () => this.forgetPointer();
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.addEventListener("wheel", (event) => this.wheel(event), {passive: false});
    new ResizeObserver(() => this.resize()).observe(canvas);
  }

  /**
   * @param {import("./api.js").LabelState | null} photo
   * @param {ImageBitmap | null} bitmap
   */
  show(photo, bitmap) {
    this.photo = photo;
    this.bitmap = bitmap;
    this.drag = null;
    this.drawing = "";
    this.boxesHidden = false;
    this.forgetPointer();
    this.sweep.reset();
    if (photo) this.fit();
    else this.resize(); // which also wipes the canvas
  }

  resize() {
    if (!this.canvas.clientWidth) return;
    this.size = {width: this.canvas.clientWidth, height: this.canvas.clientHeight};
    this.canvas.width = Math.round(this.size.width * devicePixelRatio);
    this.canvas.height = Math.round(this.size.height * devicePixelRatio);
    if (this.fitted) this.fit();
    else this.zoomBy(1);
    this.paint();
  }

  get fitScale() {
    const {width, height} = this.photo && this.photo.width ? this.photo : this.size;
    return Math.min(this.size.width / width, this.size.height / height);
  }

  fit() {
    this.setView(this.fitScale, 0, 0);
  }

  fitWidth() {
    if (this.photo && this.photo.width) this.setView(this.size.width / this.photo.width, 0, 0);
  }

  /**
   * @param {number} factor
   * @param {Point} [around] On the screen.
   */
  zoomBy(factor, around = {x: this.size.width / 2, y: this.size.height / 2}) {
    const {scale, x, y} = this.view;
    const next =
      clamp(scale * factor, Math.min(this.fitScale, 1), Math.max(this.fitScale, MOST_ZOOM));
    this.setView(next, around.x - ((around.x - x) * next) / scale,
                 around.y - ((around.y - y) * next) / scale);
  }

  /** @param {Point} point */
  centreOn({x, y}, scale = this.view.scale) {
    this.setView(scale, this.size.width / 2 - x * scale, this.size.height / 2 - y * scale);
    this.forgetPointer();
  }

  // Until it moves again, no key acts on whatever has come to lie under it.
  forgetPointer() {
    this.pointer = null;
    this.editor.offers.clear();
    this.draw();
  }

  /** The box under the pointer. */
  get pointed() {
    const grip = this.pointer && this.gripAt(this.pointer);
    return grip ? grip.box : undefined;
  }

  /**
   * A photo is centred where it is smaller than the canvas, and fills it where it is larger.
   * @param {number} scale
   * @param {number} x
   * @param {number} y
   */
  setView(scale, x, y) {
    const photo = this.photo;
    if (!photo) return;
    /** @type {(at: number, spare: number) => number} */
    const held = (at, spare) => (spare >= 0 ? spare / 2 : clamp(at, spare, 0));
    this.view = {
      scale,
      x: held(x, this.size.width - photo.width * scale),
      y: held(y, this.size.height - photo.height * scale),
    };
    this.fitted = scale === this.fitScale;
    byId("fit").textContent = `${Math.round(100 * scale)}%`;
    this.draw();
    const shown = Math.min(scale * devicePixelRatio, 1) * photo.width;
    if (this.bitmap && this.bitmap.width < shown * (this.fitted ? 0.75 : 1)) this.sharpen(photo);
  }

  /** @param {import("./api.js").LabelState} photo */
  async sharpen(photo) {
    const bitmap = await loadPicture(photo, "full").catch(() => null);
    if (!bitmap || this.photo !== photo || this.bitmap === bitmap) return;
    this.bitmap = bitmap;
    this.draw();
  }

  draw() {
    if (!this.frame) this.frame = requestAnimationFrame(() => this.paint());
  }

  paint() {
    cancelAnimationFrame(this.frame);
    this.frame = 0;
    const session = this.editor.session;
    if (!session || !this.photo) return;
    const {drag, editor} = this;
    const dragged = drag && drag.job === "edit" ? drag.box : null;
    const band = drag && drag.job === "select" ? drag.box : null;
    const grip = drag ? drag.grip : this.pointer && this.gripAt(this.pointer);
    const boxes = editor.shown.filter((box) => !dragged || box.key !== dragged.key);
    const selected = dragged ? [dragged.key] : band ? this.within(band) : editor.selected;
    const doubted = editor.mistake && editor.proposal ? [editor.mistake] : [];
    paint(this.canvas, {
      photo: this.photo,
      bitmap: this.bitmap,
      brightness: this.brightness,
      view: this.view,
      boxes: this.boxesHidden ? []
        : dragged             ? [...boxes, dragged]
                              : boxes,
      scored: session.unfinished,
      rivals: session.conflict ? session.conflict.boxes : doubted,
      selected: new Set(selected),
      hovered: grip ? grip.box.key : 0,
      dotted: band || (grip || this.clickAdds ? editor.offers.shown : null),
      guides: this.drawing ? this.pointer : null,
    });
    if (this.mapped !== this.view) setTimeout(() => this.sweep.paint()); // after this frame
    this.mapped = this.view;
    const edges = grip ? ["n", "", "s"][grip.y + 1] + ["w", "", "e"][grip.x + 1] : "";
    const shape = edges ? `${edges}-resize` : grip ? "move" : "crosshair";
    this.canvas.style.cursor = drag && drag.job === "pan" && drag.moved ? "grabbing" : shape;
    this.canvas.dataset.photo = String(this.photo.id);
  }

  /** @param {MouseEvent} event */
  locate(event) {
    const {scale, x, y} = this.view;
    return {x: (event.offsetX - x) / scale, y: (event.offsetY - y) / scale};
  }

  /**
   * An edge of the selected box, else the smallest box under the pointer. A region is taken only by
   * its edge.
   * @param {Point} point
   * @returns {Grip | null}
   */
  gripAt(point) {
    if (this.drawing || this.boxesHidden) return null;
    const reach = REACH / this.view.scale;
    /** @type {(at: number, low: number, high: number) => number} */
    const edge = (at, low, high) => {
      const inward = Math.min(reach, (high - low) / 4); // a small box keeps a middle to move it by
      return at < low + inward ? -1 : at > high - inward ? 1 : 0;
    };
    const selected = this.editor.box;
    let best = null;
    let bestRank = Infinity;
    for (const box of this.editor.shown) {
      const outside =
        Math.max(box.xmin - point.x, point.x - box.xmax, box.ymin - point.y, point.y - box.ymax);
      if (outside > reach || (isRegion(box) && outside < -reach)) continue;
      const grip = {
        box,
        x: edge(point.x, box.xmin, box.xmax),
        y: edge(point.y, box.ymin, box.ymax)
      };
      if (box === selected && (grip.x || grip.y)) return grip;
      const rank = area(box) + (outside > 0 ? 1e12 : 0);
      if (rank < bestRank) [best, bestRank] = [grip, rank];
    }
    return best;
  }

  /**
   * The keys of the fruit whose centres lie in the band.
   * @param {import("./api.js").Corners} band
   */
  within(band) {
    const fruit = this.boxesHidden ? [] : this.editor.fruit;
    return fruit.filter((box) => holds(band, centreOf(box))).map((box) => box.key);
  }

  /** @param {PointerEvent} event */
  press(event) {
    const session = this.editor.session;
    if (!session) return;
    const {button, offsetX: x, offsetY: y} = event;
    const start = this.locate(event);
    const pans = button !== 0 || event.shiftKey || !session.editable;
    const job = pans ? "pan" : event.ctrlKey || event.metaKey ? "select" : "edit";
    const grip = this.gripAt(start);
    this.canvas.setPointerCapture(event.pointerId);
    if (job === "edit" && grip) this.editor.select([grip.box.key]);
    const stray = event.timeStamp - this.focusedAt < FOCUS_MS ||
      Boolean(document.activeElement?.matches("input, select"));
    this.drag = {start, screen: {x, y}, job, button, grip, moved: false, stray, box: null};
  }

  /** @param {PointerEvent} event */
  move(event) {
    const drag = this.drag;
    const {scale} = this.view;
    this.pointer = this.locate(event);
    this.draw();
    if (!drag && this.drawing !== "region") this.editor.offers.follow(this.pointer);
    if (!drag) return;
    const {offsetX: x, offsetY: y} = event;
    if (Math.hypot(x - drag.screen.x, y - drag.screen.y) >= LEAST_DRAG) drag.moved = true;
    if (!drag.moved) return;
    this.editor.offers.clear();
    if (drag.job !== "edit") drag.grip = null;
    if (drag.job === "pan") this.setView(scale, x - drag.start.x * scale, y - drag.start.y * scale);
    else drag.box = this.dragged(drag, this.pointer);
  }

  /**
   * @param {Drag} drag
   * @param {Point} to
   */
  dragged({grip, start, box}, to) {
    const photo = /** @type {import("./api.js").LabelState} */ (this.photo);
    /** @type {(x: number) => number} */
    const across = (x) => clamp(Math.round(x), 0, photo.width);
    /** @type {(y: number) => number} */
    const down = (y) => clamp(Math.round(y), 0, photo.height);
    if (!grip) {
      const [xmin, xmax] = ordered(across(start.x), across(to.x));
      const [ymin, ymax] = ordered(down(start.y), down(to.y));
      const corners = {xmin, ymin, xmax, ymax};
      if (box) return {...box, ...corners};
      return newBox(corners, this.drawing === "region" ? IGNORE : this.editor.className);
    }
    const was = grip.box;
    const [dx, dy] = [to.x - start.x, to.y - start.y];
    if (!grip.x && !grip.y) return shifted(was, dx, dy, photo);
    const [xmin, xmax] = ordered(
      grip.x < 0 ? across(was.xmin + dx) : was.xmin,
      grip.x > 0 ? across(was.xmax + dx) : was.xmax,
    );
    const [ymin, ymax] = ordered(
      grip.y < 0 ? down(was.ymin + dy) : was.ymin,
      grip.y > 0 ? down(was.ymax + dy) : was.ymax,
    );
    return {...was, xmin, ymin, xmax, ymax};
  }

  release() {
    const {drag, editor} = this;
    this.drag = null;
    this.draw();
    if (drag && !drag.moved) this.click(drag);
    if (!drag || !drag.box) return;
    const {xmin, ymin, xmax, ymax} = drag.box;
    if (drag.job === "select") editor.select(this.within(drag.box));
    if (drag.job === "select" || xmax - xmin < 2 || ymax - ymin < 2) return;
    this.drawing = "";
    if (drag.grip) editor.changeSelected(cornersOf(drag.box));
    else editor.add([drag.box]);
  }

  // A click beside a selection lets go of it, unless that is merely the box of the last click.
  get clickAdds() {
    const {selection, offers} = this.editor;
    return this.drawing === "fruit" || selection.every((box) => box.key === offers.addedKey);
  }

  /** @param {Drag} drag */
  click({job, button, grip, start, stray}) {
    const {editor} = this;
    if (grip && button === 2) editor.remove([grip.box.key]);
    else if (grip && job === "select") editor.toggle(grip.box.key);
    if (grip || stray || job !== "edit" || this.drawing === "region") return;
    if (this.clickAdds) editor.offers.take(start);
    else editor.select([]);
    this.drawing = "";
  }

  // Whether there was anything to cancel.
  cancel() {
    const busy = Boolean(this.drawing || this.drag);
    this.drag = null;
    this.drawing = "";
    this.draw();
    return busy;
  }

  /** @param {WheelEvent} event */
  wheel(event) {
    event.preventDefault();
    const steps = event.deltaY * (event.deltaMode ? 30 : 1);
    // A pinch on a touchpad comes as small steps with Ctrl held.
    const factor = Math.exp(-clamp(steps * (event.ctrlKey ? 0.01 : 0.002), -0.3, 0.3));
    this.zoomBy(factor, {x: event.offsetX, y: event.offsetY});
  }
}
