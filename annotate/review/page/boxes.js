// Boxes and their classes. A box is never changed in place, so a list of them is a step of undo.
import {clamp, iou} from "./geometry.js";

/**
 * @typedef {import("./api.js").Corners} Corners
 * @typedef {Corners & import("./api.js").Marks & {key: number}} Box
 * @typedef {{boxes: Box[], verified: boolean}} Labels
 * @typedef {{width: number, height: number}} Size
 */

// The first are colours that no leaf or fruit has.
const COLOURS = ["#1ff0ff", "#ff5ce6", "#ffffff", "#a890ff", "#ffd23f", "#ff8a3d", "#5dffb0"];

// A box of this class is no fruit, but a region to ignore.
export const IGNORE = "ignore";

/** @param {{class: string}} box */
export const isRegion = (box) => box.class === IGNORE;

/**
 * In the order of their number keys. A class keeps its place while the page is open.
 * @type {string[]}
 */
export const classes = [];

/**
 * Makes the class known, and gives the spelling that it already has in any letter case.
 * @param {string} name
 */
export function classNamed(name) {
  const known = [IGNORE, ...classes].find((each) => each.toLowerCase() === name.toLowerCase());
  if (!known) classes.push(name);
  return known || name;
}

/** @param {string} name */
export const colourOf = (name) =>
  name === IGNORE ? "#c4ccc7" : COLOURS[Math.max(classes.indexOf(name), 0) % COLOURS.length];

let lastKey = 0;

/** @type {(box: Corners & import("./api.js").Marks) => Box} */
export const keyed = (box) => ({...box, key: ++lastKey});

/** @type {(corners: Corners, name: string) => Box} */
export const newBox = ({xmin, ymin, xmax, ymax}, name) => {
  const marks = {from: null, class: name, difficult: false, occlusion: null, estimate: null};
  return keyed({xmin, ymin, xmax, ymax, ...marks, score: null});
};

/** @type {(keyof Box)[]} */
const SCORED = ["class", "xmin", "ymin", "xmax", "ymax", "difficult"];

/**
 * A score says nothing of a box that a person has changed.
 * @type {(box: Box, change: Partial<Box>) => Box}
 */
export const changed = (box, change) => {
  const next = {...box, ...change};
  return SCORED.every((field) => next[field] === box[field]) ? next : {...next, score: null};
};

/**
 * Moves the box by whole pixels, as far as the photo allows.
 * @type {(box: Box, across: number, down: number, photo: Size) => Box}
 */
export const shifted = (box, across, down, photo) => {
  const dx = clamp(Math.round(across), -box.xmin, photo.width - box.xmax);
  const dy = clamp(Math.round(down), -box.ymin, photo.height - box.ymax);
  return {
    ...box,
    xmin: box.xmin + dx,
    ymin: box.ymin + dy,
    xmax: box.xmax + dx,
    ymax: box.ymax + dy
  };
};

/** @type {(keyof Box)[]} */
const SAVED = [...SCORED, "from", "occlusion"];

/** @type {(a: Labels, b: Labels) => boolean} */
export const sameLabels = (a, b) => a.verified === b.verified &&
  a.boxes.length === b.boxes.length &&
  a.boxes.every((box, i) => SAVED.every((field) => box[field] === b.boxes[i][field]));

/**
 * `mine` as a change to `theirs`: each box takes the place in the file of the one that it lies on.
 * @type {(mine: Labels, theirs: Labels) => Labels}
 */
export const rebased = (mine, theirs) => {
  const free = new Set(mine.boxes);
  const boxes = [];
  for (const their of theirs.boxes) {
    let best = null;
    for (const box of free)
      if (iou(box, their) > (best ? iou(best, their) : 0.5)) best = box;
    if (!best) continue;
    free.delete(best);
    boxes.push({...best, from: their.from});
  }
  for (const box of free) boxes.push({...box, from: null});
  return {boxes, verified: mine.verified};
};

/**
 * The boxes as the gallery draws them.
 * @param {(Corners & {class: string})[]} boxes
 */
export function outlinesOf(boxes) {
  /** @type {Map<string, string>} */
  const paths = new Map();
  for (const box of boxes) {
    const outline = `M${box.xmin} ${box.ymin}H${box.xmax}V${box.ymax}H${box.xmin}z`;
    paths.set(box.class, (paths.get(box.class) || "") + outline);
  }
  return [...paths];
}
