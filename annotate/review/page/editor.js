// The editor: which photo is open, and what can be done to it.
import {getLabelState} from "./api.js";
import {area, classes, classNamed, intersection, iou, newBox, shifted} from "./boxes.js";
import {byId, messageOf, toast} from "./dom.js";
import {showPanel, wirePanel} from "./panel.js";
import {keepPictures, loadPicture} from "./pictures.js";
import {Session} from "./session.js";
import {Stage} from "./stage.js";

/**
 * @typedef {import("./api.js").Row} Row
 * @typedef {import("./boxes.js").Box} Box
 *
 * @typedef {object} Host
 * @property {(row: Row) => void} moved
 * @property {() => void} shown The photo that it moved to is now in view.
 * @property {(session: Session) => void} changed
 * @property {() => void} leave
 */

const AHEAD = 3;

export class Editor {
  /** @param {Host} host */
  constructor(host) {
    this.host = host;
    /** @type {Row[]} As the gallery had them: a photo that is done keeps its place. */
    this.rows = [];
    this.index = 0;
    /** @type {Map<number, Promise<Session>>} By photo. */
    this.sessions = new Map();
    /** @type {Session | null} Null until the photo is in view, so no key acts on it unseen. */
    this.session = null;
    /** @type {Session | null} */
    this.previous = null;
    /** @type {number[]} The indices of the photos that were accepted. */
    this.accepted = [];
    this.visit = 0;
    this.selected = 0;
    this.chosenClass = "";
    this.stage = new Stage(this);
    wirePanel(this);
  }

  get className() {
    return this.chosenClass || classes[0] || classNamed("fruit");
  }

  get boxes() {
    return this.session ? this.session.labels.boxes : [];
  }

  get box() {
    return this.boxes.find((box) => box.key === this.selected);
  }

  /**
   * @param {Row[]} rows
   * @param {number} index
   */
  open(rows, index) {
    this.rows = rows;
    this.accepted = [];
    this.stage.show(null, null);
    this.go(index);
  }

  close() {
    this.session = null;
    this.visit++;
    keepPictures([]);
  }

  /** @param {Row} row */
  sessionOf(row) {
    let session = this.sessions.get(row.id);
    if (!session) {
      session = getLabelState(row.id).then((labelState) =>
                                             new Session(labelState, (each) => this.changed(each)));
      session.catch(() => this.sessions.delete(row.id));
      this.sessions.set(row.id, session);
    }
    return session;
  }

  /** @param {Row} row */
  async load(row) {
    if (row.width)
      loadPicture(row, "screen"); // alongside the label state, which nearly always agrees
    const session = await this.sessionOf(row);
    const picture =
      session.labelState.refusal && !row.width ? null : loadPicture(session.labelState, "screen");
    return {session, bitmap: picture && (await picture.catch(() => null))};
  }

  /** @param {number} index */
  async go(index) {
    const visit = ++this.visit;
    const step = index < this.index ? -1 : 1;
    const near = [0, ...Array.from({length: AHEAD}, (_, n) => (n + 1) * step), -step]
                   .map((offset) => this.rows[index + offset])
                   .filter(Boolean);
    this.previous = this.session || this.previous;
    this.session = null;
    this.index = index;
    this.selected = 0;
    byId("editor").classList.add("loading");
    this.host.moved(near[0]);
    keepPictures(near);
    try {
      const {session, bitmap} = await this.load(near[0]);
      if (visit !== this.visit) return;
      this.session = session;
      this.stage.show(session.labelState, bitmap);
      this.host.shown();
      byId("editor").classList.remove("loading");
      this.render();
      // The rest waits until this photo is on the screen.
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      this.refresh();
      // Side by side, since one core needs half a second for a large HEIC photo.
      if (visit === this.visit) await Promise.all(near.slice(1).map((row) => this.load(row)));
    } catch (error) {
      if (visit === this.visit && !this.session) toast(messageOf(error));
    }
  }

  refresh() {
    if (this.session) this.session.refresh().catch((error) => toast(messageOf(error)));
  }

  /** @param {Session} session */
  changed(session) {
    this.host.changed(session);
    if (session !== this.session) return;
    const shown = this.stage.photo;
    if (shown && shown.picture !== session.labelState.picture) this.go(this.index);
    else this.render();
  }

  render() {
    if (this.session) showPanel(this, this.session);
    this.stage.draw();
  }

  /** @param {number} step */
  step(step) {
    if (this.rows[this.index + step]) this.go(this.index + step);
    else if (step < 0) toast("This is the first photo.");
    else toast("That was the last photo. Stop cit-review for the next step.");
  }

  accept() {
    const session = this.session;
    if (!session || !session.editable || !this.stage.bitmap) return;
    if (!session.labels.verified) this.accepted.push(this.index);
    session.apply({verified: true});
    this.step(1);
  }

  // With nothing to undo here, it goes back to the photo that was last accepted, unless the key is
  // merely held down: that would undo photo after photo.
  async undo(held = false) {
    if (!this.session || (held && !this.session.past.length)) return;
    if (!this.session.past.length && this.accepted.length) {
      const index = this.accepted[this.accepted.length - 1];
      const session = await this.sessionOf(this.rows[index]);
      this.accepted.pop();
      this.go(index);
      if (session.labels.verified) session.travel(true);
      return;
    }
    this.session.travel(true);
    if (!this.session.labels.verified)
      this.accepted = this.accepted.filter((index) => index !== this.index);
  }

  redo() {
    if (this.session) this.session.travel(false);
  }

  /** @param {number} key 0 for none. */
  select(key) {
    this.selected = key;
    this.render();
  }

  /** @param {number} step */
  selectNext(step) {
    const boxes = [...this.boxes].sort((a, b) => a.xmin - b.xmin);
    const now = boxes.findIndex((box) => box.key === this.selected);
    const box = boxes[(Math.max(now, step > 0 ? -1 : 0) + step + boxes.length) % boxes.length];
    if (!box) return;
    this.select(box.key);
    this.stage.reveal(box);
  }

  /** @param {Box[]} boxes */
  add(boxes) {
    if (!this.session || !boxes.length) return;
    this.selected = boxes[boxes.length - 1].key;
    this.stage.boxesHidden = false;
    this.session.apply({boxes: [...this.boxes, ...boxes]});
  }

  /** @param {Partial<Box>} change */
  changeSelected(change, gesture = "") {
    const boxes = this.boxes.map((box) => (box.key === this.selected ? {...box, ...change} : box));
    if (this.session) this.session.apply({boxes}, gesture && `${gesture} ${this.selected}`);
  }

  deleteSelected() {
    const boxes = this.boxes.filter((box) => box.key !== this.selected);
    if (this.session) this.session.apply({boxes});
  }

  /**
   * @param {number} across
   * @param {number} down
   */
  nudge(across, down) {
    if (this.session && this.box)
      this.changeSelected(shifted(this.box, across, down, this.session.labelState), "nudge");
  }

  duplicate() {
    const box = this.box;
    if (!this.session || !box) return;
    const photo = this.session.labelState;
    const step = Math.max(2, (box.xmax - box.xmin) / 4);
    const dx = box.xmax + step > photo.width ? -step : step;
    const dy = box.ymax + step > photo.height ? -step : step;
    this.add([newBox(shifted(box, dx, dy, photo), box.class)]);
  }

  // Adds the boxes of the photo that was open before, except where there is one already.
  copyPrevious() {
    if (!this.session || !this.previous) return;
    const {width, height} = this.session.labelState;
    const copies =
      this.previous.labels.boxes
        .map((box) =>
               newBox(intersection(box, {xmin: 0, ymin: 0, xmax: width, ymax: height}), box.class))
        .filter((copy) => area(copy) >= 4 && !this.boxes.some((box) => iou(box, copy) > 0.9));
    this.add(copies);
  }

  /**
   * For the selected box, and for those drawn next.
   * @param {string | undefined} name
   */
  setClass(name) {
    if (!name) return;
    this.chosenClass = classNamed(name);
    this.changeSelected({class: this.chosenClass});
    this.render();
  }

  /**
   * @param {string} key
   * @param {string} value
   */
  tag(key, value) {
    if (this.session) this.session.tag(key, value).catch((error) => toast(messageOf(error)));
  }

  escape() {
    if (this.stage.cancel()) return;
    if (this.box) this.select(0);
    else this.host.leave();
  }
}
