// The editor: which photo is open, and what can be done to it.
import {getLabelState, postDismissal, postPrepare} from "./api.js";
import {changed, classes, classNamed, IGNORE, isRegion, newBox, shifted} from "./boxes.js";
import {Claims} from "./claims.js";
import {byId, messageOf, toast} from "./dom.js";
import {area, centreOf, clamp, intersection, iou} from "./geometry.js";
import {proposalFor} from "./mistakes.js";
import {Offers} from "./offers.js";
import {showPanel, showSharing, wirePanel} from "./panel.js";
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
const GLANCE_MS = 500;
const RENEW_MS = 45000;        // claims end after 150 s
const MISTAKE_ON_SCREEN = 120; // pixels across

export class Editor {
  /** @param {Host} host */
  constructor(host) {
    this.host = host;
    /** @type {Row[]} As the gallery had them: a photo that is done keeps its place. */
    this.rows = [];
    /** @type {import("./api.js").Mistake[]} One for each row, or none. */
    this.mistakes = [];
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
    /** @type {number[]} Keys. */
    this.selected = [];
    this.chosenClass = "";
    this.leastScore = 0;
    this.claims = new Claims();
    this.offers = new Offers(this);
    this.stage = new Stage(this);
    wirePanel(this);
    setInterval(() => this.session && this.claim(), RENEW_MS);
  }

  // The class of a new box: the chosen one, else the photo's commonest.
  get className() {
    const fruit = this.fruit;
    const counts = classes.map((name) => fruit.filter((box) => box.class === name).length);
    return this.chosenClass || classes[counts.indexOf(Math.max(...counts))] || classNamed("fruit");
  }

  get boxes() {
    return this.session ? this.session.labels.boxes : [];
  }

  // All but the pre-labels that the slider hides.
  get shown() {
    return this.boxes.filter((box) => !this.isDoubtful(box));
  }

  get fruit() {
    return this.shown.filter((box) => !isRegion(box));
  }

  get selection() {
    return this.shown.filter((box) => this.selected.includes(box.key));
  }

  /** The selected box, if there is just one. */
  get box() {
    const selection = this.selection;
    return selection.length === 1 ? selection[0] : undefined;
  }

  /** @returns {import("./api.js").Mistake | undefined} */
  get mistake() {
    return this.mistakes[this.index];
  }

  get proposal() {
    return this.mistake && this.session ? proposalFor(this.mistake, this.boxes) : null;
  }

  /**
   * Whether it is a model's box under that score, on which no person has worked.
   * @param {Box} box
   */
  isDoubtful({score, occlusion}, least = this.leastScore, session = this.session) {
    return score !== null && score < least && occlusion === null && Boolean(session?.unfinished);
  }

  /**
   * @param {Row[]} rows
   * @param {number} index
   * @param {Editor["mistakes"]} mistakes
   */
  open(rows, index, mistakes) {
    this.rows = rows;
    this.mistakes = mistakes;
    this.accepted = [];
    this.stage.show(null, null);
    this.go(index);
  }

  close() {
    if (this.rows.length) this.claims.claim([]);
    this.session = null;
    this.visit++;
    keepPictures([]);
  }

  async claim() {
    const accepted = this.accepted.map((index) => this.rows[index]);
    await this.claims.claim(this.rows.slice(this.index), accepted);
    showSharing(this);
  }

  /**
   * The indices of the nearest photos in that direction which nobody else has.
   * @param {number} from
   * @param {number} step
   */
  following(from, step, count = 1) {
    const found = [];
    for (let at = from + step; this.rows[at] && found.length < count; at += step)
      if (this.claims.isFree(this.rows[at])) found.push(at);
    return found;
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
    const near = [
      index, ...this.following(index, step, AHEAD), ...this.following(index, -step)
    ].map((at) => this.rows[at]);
    this.previous = this.session || this.previous;
    this.session = null;
    this.index = index;
    this.selected = [];
    byId("editor").classList.add("loading");
    this.host.moved(near[0]);
    keepPictures(near);
    try {
      const {session, bitmap} = await this.load(near[0]);
      if (visit !== this.visit) return;
      this.session = session;
      this.stage.show(session.labelState, bitmap);
      this.showMistake();
      this.host.shown();
      byId("editor").classList.remove("loading");
      this.render();
      // The rest waits until this photo is on the screen.
      await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
      this.refresh();
      if (visit !== this.visit) return;
      this.claim();
      // Side by side, since one core needs half a second for a large HEIC photo.
      const stayed = new Promise((done) => setTimeout(done, GLANCE_MS));
      await Promise.allSettled([stayed, ...near.slice(1).map((row) => this.load(row))]);
      // The model takes a core from the pictures, so it comes last, and not for a mere glance.
      if (visit === this.visit && session.editable) await postPrepare(near[0].id, near[1]?.id);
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
    this.offers.shown = null;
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
    const [next] = this.following(this.index, step);
    if (next !== undefined) this.go(next);
    else if (this.rows[this.index + step]) toast("Other people have the rest of these photos.");
    else if (step < 0) toast("This is the first photo.");
    else toast("That was the last photo. Stop cit-review for the next step.");
  }

  accept() {
    const {session, mistake} = this;
    if (!session || !session.editable || !this.stage.bitmap) return;
    if (mistake) {
      // One place was looked at, which is no acceptance of the photo.
      if (this.proposal) postDismissal(mistake).catch((error) => toast(messageOf(error)));
    } else {
      if (!session.labels.verified) this.accepted.push(this.index);
      session.apply({verified: true, boxes: this.shown});
    }
    this.step(1);
  }

  showMistake() {
    const {mistake, stage} = this;
    if (!mistake) return;
    const scale = MISTAKE_ON_SCREEN / Math.sqrt(area(mistake));
    stage.centreOn(centreOf(mistake), Math.max(Math.min(scale, 4), stage.fitScale));
    const box = this.proposal?.box;
    this.selected = box ? [box.key] : [];
  }

  takeProposal() {
    const {session, proposal} = this;
    if (session && proposal) session.apply({boxes: proposal.boxes});
  }

  /** @param {number} score */
  setLeastScore(score) {
    this.leastScore = clamp(Math.round(100 * score) / 100, 0, 1);
    this.offers.clear();
    this.render();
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

  /** @param {number[]} keys */
  select(keys) {
    this.selected = keys;
    this.offers.addedKey = 0;
    this.render();
  }

  /** @param {number} key */
  toggle(key) {
    const others = this.selected.filter((each) => each !== key);
    this.select(others.length < this.selected.length ? others : [...others, key]);
  }

  /** @param {number} step */
  selectNext(step) {
    const boxes = this.shown.sort((a, b) => a.xmin - b.xmin);
    const now = boxes.findIndex((box) => this.selected.includes(box.key));
    const box = boxes[(Math.max(now, step > 0 ? -1 : 0) + step + boxes.length) % boxes.length];
    if (!box) return;
    this.select([box.key]);
    this.stage.centreOn(centreOf(box));
  }

  /**
   * A box takes the place of a hidden pre-label on its fruit, and a region that of the pre-labels
   * that lie mostly in it.
   * @param {Box[]} added
   */
  add(added, session = this.session) {
    if (!session || !added.length) return;
    /** @type {(box: Box, old: Box) => boolean} */
    const replaces = (box, old) => isRegion(box)
      ? this.isDoubtful(old, Infinity, session) && 2 * area(intersection(box, old)) >= area(old)
      : this.isDoubtful(old, this.leastScore, session) && iou(box, old) > 0.5;
    const kept = session.labels.boxes.filter((old) => !added.some((box) => replaces(box, old)));
    // A region stays unselected, or the next class key would make a fruit of it.
    if (session === this.session)
      this.selected = added.slice(-1).filter((box) => !isRegion(box)).map((box) => box.key);
    this.stage.boxesHidden = false;
    session.apply({boxes: [...kept, ...added]});
  }

  /** @param {Partial<Box> | ((box: Box) => Box)} change */
  changeSelected(change, gesture = "") {
    const keys = this.selection.map((box) => box.key);
    this.session?.change(
      keys, (box) => changed(box, typeof change === "function" ? change(box) : change), gesture);
  }

  remove(keys = this.selection.map((box) => box.key)) {
    this.session?.apply({boxes: this.boxes.filter((box) => !keys.includes(box.key))});
  }

  // The box under the pointer, or the selection if there is none or it is part of that.
  tighten() {
    const {selection, stage: {pointed}} = this;
    const boxes = pointed && !selection.includes(pointed) ? [pointed] : selection;
    this.offers.tighten(boxes.filter((box) => !isRegion(box)));
  }

  /**
   * @param {number} across
   * @param {number} down
   */
  nudge(across, down) {
    const photo = this.session?.labelState;
    if (photo) this.changeSelected((box) => shifted(box, across, down, photo), "nudge");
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
        .filter((box) => !this.isDoubtful(box, this.leastScore, this.previous))
        .map((box) =>
               newBox(intersection(box, {xmin: 0, ymin: 0, xmax: width, ymax: height}), box.class))
        .filter((copy) => area(copy) >= 4 && !this.shown.some((box) => iou(box, copy) > 0.9));
    this.add(copies);
  }

  /**
   * For the selected boxes, and for those drawn next.
   * @param {string | undefined} name
   */
  setClass(name) {
    if (!name) return;
    const known = classNamed(name);
    if (known !== IGNORE) this.chosenClass = known;
    this.changeSelected({class: known});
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
    if (this.selection.length) this.select([]);
    else this.host.leave();
  }
}
