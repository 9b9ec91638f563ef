// A likely label mistake: what the model holds against the labels, and the change that it proposes.
import {cornersOf} from "./api.js";
import {changed, classNamed, isRegion, newBox} from "./boxes.js";
import {iou} from "./geometry.js";

/**
 * @typedef {import("./api.js").Mistake} Mistake
 * @typedef {import("./boxes.js").Box} Box
 * @typedef {{text: string, remedy: string, box?: Box, boxes: Box[]}} Proposal
 */

// IoU
const FITS = 0.5;
const UNCHANGED = 0.99;

/**
 * Null once the boxes no longer have the mistake.
 * @param {Mistake} mistake
 * @param {Box[]} boxes
 * @returns {Proposal | null} `box` is the one in question, and `boxes` are all, once corrected.
 */
export function proposalFor(mistake, boxes) {
  const {kind, labelled} = mistake;
  const name = classNamed(mistake.class);
  const [box] = boxes.filter((each) => !isRegion(each) && iou(each, mistake) > 0)
                  .sort((a, b) => iou(b, mistake) - iou(a, mistake));
  const fits = Boolean(box) && iou(box, mistake) >= FITS;
  /** @type {(one: Box, change: Partial<Box>) => Box[]} */
  const withChange = (one, change) =>
    boxes.map((each) => (each === one ? changed(one, change) : each));
  const seen = `The model sees ${name} here, with a score of ${mistake.rank.toFixed(2)}.`;

  if (kind === "no fruit") {
    const text = "The model sees no fruit in this box.";
    const rest = boxes.filter((each) => each !== box);
    const unchanged = fits && iou(box, mistake) > UNCHANGED;
    return unchanged ? {text, remedy: "Delete the box", box, boxes: rest} : null;
  }
  if (kind === "wrong class") {
    if (!fits || box.class === name) return null;
    return {text: seen, remedy: "Change the class", box, boxes: withChange(box, {class: name})};
  }
  if (fits) return null;
  const misplaced = boxes.find((each) => labelled && iou(each, labelled) > UNCHANGED);
  if (misplaced) {
    const moved = withChange(misplaced, cornersOf(mistake));
    return {text: seen, remedy: "Move the box", box: misplaced, boxes: moved};
  }
  return {text: seen, remedy: "Add the box", boxes: [...boxes, newBox(mistake, name)]};
}
