// Boxes and their classes. A box is never changed in place, so a list of them is a step of undo.

/**
 * @typedef {import("./api.js").Corners} Corners
 * @typedef {Corners & import("./api.js").Marks & {key: number}} Box
 * @typedef {{boxes: Box[], verified: boolean}} Labels
 * @typedef {{width: number, height: number}} Size
 */

const COLOURS = ["#ffd23f", "#3fe0ff", "#ff6bd6", "#ffffff", "#ff8a3d", "#a890ff", "#5dffb0"];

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
  const known = classes.find((each) => each.toLowerCase() === name.toLowerCase());
  if (!known) classes.push(name);
  return known || name;
}

/** @param {string} name */
export const colourOf = (name) => COLOURS[Math.max(classes.indexOf(name), 0) % COLOURS.length];

let lastKey = 0;

/** @type {(box: Corners & import("./api.js").Marks) => Box} */
export const keyed = (box) => ({...box, key: ++lastKey});

/** @type {(corners: Corners, name: string) => Box} */
export const newBox = ({xmin, ymin, xmax, ymax}, name) => {
  const marks = {from: null, class: name, difficult: false, occlusion: null, estimate: null};
  return keyed({xmin, ymin, xmax, ymax, ...marks});
};

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

/** @param {Corners} box */
export const area = (box) => Math.max(box.xmax - box.xmin, 0) * Math.max(box.ymax - box.ymin, 0);

/** @type {(a: Corners, b: Corners) => Corners} */
export const intersection = (a, b) => ({
  xmin: Math.max(a.xmin, b.xmin),
  ymin: Math.max(a.ymin, b.ymin),
  xmax: Math.min(a.xmax, b.xmax),
  ymax: Math.min(a.ymax, b.ymax),
});

/** @type {(a: Corners, b: Corners) => number} */
export const iou = (a, b) => {
  const shared = area(intersection(a, b));
  return shared / (area(a) + area(b) - shared);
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
const SAVED = ["from", "class", "xmin", "ymin", "xmax", "ymax", "difficult", "occlusion"];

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
