// The canvas: zooming, and drawing, moving and resizing boxes with the pointer.
import {area, clamp, newBox, shifted} from "./boxes.js";
import {byId} from "./dom.js";
import {paint} from "./paint.js";
import {loadPicture} from "./pictures.js";

/**
 * @typedef {import("./boxes.js").Box} Box
 * @typedef {{x: number, y: number}} Point
 * @typedef {{box: Box, x: number, y: number}} Grip Each of x and y is -1, 0 or 1: which edge.
 * @typedef {{start: Point, screen: Point, grip: Grip | null, pans: boolean, box: Box | null}} Drag
 */

const REACH = 6;      // screen pixels, within which the pointer takes an edge or a small box
const LEAST_DRAG = 4; // below which it was a click
const MOST_ZOOM = 40;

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
    this.drawing = false; // the next drag draws, even over a box
    this.boxesHidden = false;
    /** @type {Point | null} */
    this.pointer = null;
    /** @type {Drag | null} */
    this.drag = null;
    this.frame = 0;

    const canvas = this.canvas;
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.move(event);
    canvas.onpointerup = () => this.release();
    canvas.onpointercancel = () => this.cancel();
    canvas.onpointerleave = () => {
      this.pointer = null;
      this.draw();
    };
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
    this.drawing = this.boxesHidden = false;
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

  /** @param {Box} box */
  reveal(box) {
    const {scale} = this.view;
    const x = (this.size.width - (box.xmin + box.xmax) * scale) / 2;
    this.setView(scale, x, (this.size.height - (box.ymin + box.ymax) * scale) / 2);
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
    const dragged = this.drag && this.drag.box;
    const grip = this.drag ? this.drag.grip : this.pointer && this.gripAt(this.pointer);
    const boxes = session.labels.boxes.filter((box) => !dragged || box.key !== dragged.key);
    paint(this.canvas, {
      photo: this.photo,
      bitmap: this.bitmap,
      view: this.view,
      boxes: this.boxesHidden ? []
        : dragged             ? [...boxes, dragged]
                              : boxes,
      rivals: session.conflict ? session.conflict.boxes : [],
      selected: dragged ? dragged.key : this.editor.selected,
      hovered: grip ? grip.box.key : 0,
      guides: this.drawing ? this.pointer : null,
    });
    const edges = grip ? ["n", "", "s"][grip.y + 1] + ["w", "", "e"][grip.x + 1] : "";
    const shape = edges ? `${edges}-resize` : grip ? "move" : "crosshair";
    this.canvas.style.cursor = this.drag && this.drag.pans ? "grabbing" : shape;
    this.canvas.dataset.photo = String(this.photo.id);
  }

  /** @param {MouseEvent} event */
  locate(event) {
    const {scale, x, y} = this.view;
    return {x: (event.offsetX - x) / scale, y: (event.offsetY - y) / scale};
  }

  /**
   * An edge of the selected box, else the smallest box under the pointer.
   * @param {Point} point
   * @returns {Grip | null}
   */
  gripAt(point) {
    const session = this.editor.session;
    if (!session || this.drawing || this.boxesHidden) return null;
    const reach = REACH / this.view.scale;
    /** @type {(at: number, low: number, high: number) => number} */
    const edge = (at, low, high) => {
      const inward = Math.min(reach, (high - low) / 4); // a small box keeps a middle to move it by
      return at < low + inward ? -1 : at > high - inward ? 1 : 0;
    };
    let best = null;
    let bestRank = Infinity;
    for (const box of session.labels.boxes) {
      const outside =
        Math.max(box.xmin - point.x, point.x - box.xmax, box.ymin - point.y, point.y - box.ymax);
      if (outside > reach) continue;
      const grip = {
        box,
        x: edge(point.x, box.xmin, box.xmax),
        y: edge(point.y, box.ymin, box.ymax)
      };
      if (box.key === this.editor.selected && (grip.x || grip.y)) return grip;
      const rank = area(box) + (outside > 0 ? 1e12 : 0);
      if (rank < bestRank) [best, bestRank] = [grip, rank];
    }
    return best;
  }

  /** @param {PointerEvent} event */
  press(event) {
    const session = this.editor.session;
    if (!session) return;
    const start = this.locate(event);
    const pans = event.button !== 0 || event.shiftKey || !session.editable;
    const grip = pans ? null : this.gripAt(start);
    this.canvas.setPointerCapture(event.pointerId);
    if (!pans) this.editor.select(grip ? grip.box.key : 0);
    this.drag = {start, screen: {x: event.offsetX, y: event.offsetY}, grip, pans, box: null};
  }

  /** @param {PointerEvent} event */
  move(event) {
    const drag = this.drag;
    const {scale} = this.view;
    this.pointer = this.locate(event);
    this.draw();
    if (!drag) return;
    const {offsetX: x, offsetY: y} = event;
    const far = Math.hypot(x - drag.screen.x, y - drag.screen.y) >= LEAST_DRAG;
    if (drag.pans) this.setView(scale, x - drag.start.x * scale, y - drag.start.y * scale);
    else if (far || drag.box) drag.box = this.dragged(drag, this.pointer);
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
      return box ? {...box, ...corners} : newBox(corners, this.editor.className);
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
    const drag = this.drag;
    this.drag = null;
    this.draw();
    if (!drag || !drag.box) return;
    const {xmin, ymin, xmax, ymax} = drag.box;
    if (xmax - xmin < 2 || ymax - ymin < 2) return;
    this.drawing = false;
    if (drag.grip) this.editor.changeSelected({xmin, ymin, xmax, ymax});
    else this.editor.add([drag.box]);
  }

  // Whether there was anything to cancel.
  cancel() {
    const busy = this.drawing || this.drag !== null;
    this.drag = null;
    this.drawing = false;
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
