// A likely label mistake: what the model holds against the labels, and the change that it proposes.
import {cornersOf} from "./api.js";
import {changed, classNamed, isRegion, newBox} from "./boxes.js";
import {iou} from "./geometry.js";

/**
 * @typedef {import("./api.js").Mistake} Mistake
 * @typedef {import("./boxes.js").Box} Box
 * @typedef {{text: string, remedy: string, box?: Box, boxes: Box[]}} Proposal
 */

const FITS = 0.5; // IoU

/**
 * Null once the boxes no longer have the mistake.
 * @param {Mistake} mistake
 * @param {Box[]} boxes
 * @returns {Proposal | null} `box` is the one in question, and `boxes` are all, once corrected.
 */
export function proposalFor(mistake, boxes) {
  const {kind} = mistake;
  const name = classNamed(mistake.class);
  const [box] = boxes.filter((each) => !isRegion(each) && iou(each, mistake) > 0)
                  .sort((a, b) => iou(b, mistake) - iou(a, mistake));
  const fits = Boolean(box) && iou(box, mistake) >= FITS;
  /** @param {Partial<Box>} change */
  const withChange = (change) => boxes.map((each) => (each === box ? changed(box, change) : each));
  const seen = `The model sees ${name} here, with a score of ${mistake.rank.toFixed(2)}.`;

  if (kind === "no fruit") {
    const text = "The model sees no fruit in this box.";
    const rest = boxes.filter((each) => each !== box);
    return fits && iou(box, mistake) > 0.99 ? {text, remedy: "Delete the box", box, boxes: rest}
                                            : null;
  }
  if (kind === "wrong class") {
    const remedy = "Change the class";
    return fits && box.class !== name ? {text: seen, remedy, box, boxes: withChange({class: name})}
                                      : null;
  }
  if (fits) return null;
  if (kind === "badly placed" && box)
    return {text: seen, remedy: "Move the box", box, boxes: withChange(cornersOf(mistake))};
  return {text: seen, remedy: "Add the box", boxes: [...boxes, newBox(mistake, name)]};
}
