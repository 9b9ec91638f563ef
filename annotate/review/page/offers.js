// The model's help: the box that it offers for the fruit under the pointer, and tighter boxes.
import {cornersOf, postBox, postTighten} from "./api.js";
import {changed, classNamed, isRegion, newBox} from "./boxes.js";
import {messageOf, toast} from "./dom.js";
import {iou} from "./geometry.js";

/**
 * @typedef {import("./boxes.js").Box} Box
 * @typedef {import("./api.js").Offer} Offer
 * @typedef {import("./stage.js").Point} Point
 */

const REST_MS = 30;
const STEADY = 3; // screen pixels, within which the pointer has not moved

export class Offers {
  /** @param {import("./editor.js").Editor} editor */
  constructor(editor) {
    this.editor = editor;
    /** @type {{point: Point, boxes: Box[], answer: Promise<Offer | null>} | null} */
    this.asked = null;
    /** @type {Offer | null} */
    this.shown = null;
    this.timer = 0;
    this.addedKey = 0; // of the last box, until the person selects one
  }

  /** @param {Point} point */
  holdsAt(point) {
    const {asked, editor} = this;
    return asked !== null && asked.boxes === editor.boxes &&
      Math.hypot(point.x - asked.point.x, point.y - asked.point.y) * editor.stage.view.scale <=
      STEADY;
  }

  clear() {
    clearTimeout(this.timer);
    this.asked = this.shown = null;
  }

  /**
   * Shows the offer once the pointer rests.
   * @param {Point} point
   */
  follow(point) {
    if (this.holdsAt(point)) return;
    this.clear();
    this.timer = setTimeout(async () => {
      const answer = this.at(point);
      const offer = await answer.catch(() => null); // a click reports the failure
      if (!this.asked || this.asked.answer !== answer) return;
      this.shown = offer;
      this.editor.stage.draw();
    }, REST_MS);
  }

  /**
   * What is shown, if it is for this point.
   * @param {Point} point
   */
  at(point) {
    const {session, boxes, fruit} = this.editor;
    if (this.asked && this.holdsAt(point)) return this.asked.answer;
    this.clear();
    if (!session || !session.editable) return Promise.resolve(null);
    const {id, width, height} = session.labelState;
    const onPhoto = point.x >= 0 && point.y >= 0 && point.x <= width && point.y <= height;
    const answer = onPhoto ? postBox(id, point, fruit) : Promise.resolve(null);
    this.asked = {point, boxes, answer};
    return answer;
  }

  /**
   * The answer may come when another photo is open, and goes to its own.
   * @param {Point | null} point
   * @param {Box} [replaced]
   */
  async take(point, replaced) {
    const {editor} = this;
    const {session, chosenClass, className, boxes: before} = editor;
    if (!session || !point) return;
    const offer = await this.at(point).catch((error) => toast(messageOf(error)));
    if (!offer) return;
    // A second key or click may come before the first is answered.
    if (session.labels.boxes.some((box) => !before.includes(box) && iou(box, offer) > 0.6)) return;
    const name = chosenClass || !offer.class ? className : classNamed(offer.class);
    if (replaced && !isRegion(replaced)) {
      session.change([replaced.key], (box) => changed(box, cornersOf(offer)));
      return;
    }
    const added = newBox(offer, name);
    this.addedKey = added.key;
    editor.add([added], session);
  }

  /** @param {Box[]} loose */
  async tighten(loose) {
    const {session, fruit} = this.editor;
    if (!session || !session.editable || !loose.length) return;
    const others = fruit.filter((box) => !loose.includes(box));
    const tight = await postTighten(session.labelState.id, loose, others)
                    .catch((error) => toast(messageOf(error)));
    if (!tight) return;
    session.change(loose.map((box) => box.key), (box) => {
      const offer = tight[loose.indexOf(box)]; // none for a box that was changed meanwhile
      return offer ? changed(box, cornersOf(offer)) : box;
    });
  }
}
