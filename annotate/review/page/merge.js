// Joins two people's changes to one photo, where they changed different boxes.
import {isRegion} from "./boxes.js";
import {iou} from "./geometry.js";

/**
 * @typedef {import("./boxes.js").Box} Box
 * @typedef {import("./boxes.js").Labels} Labels
 */

const SAME_FRUIT = 0.5; // IoU

/**
 * Equal for a box and for what a file gives back of it.
 * @param {Box} box
 */
function valuesOf(box) {
  const numbers = [box.xmin, box.ymin, box.xmax, box.ymax, box.occlusion ?? -1];
  return JSON.stringify([box.class, box.difficult, numbers.map((each) => each.toFixed(2))]);
}

/**
 * Gives each box that they left alone the key that it has in `base`.
 * @type {(base: Labels, theirs: Labels) => Labels}
 */
export const withKeysOf = (base, theirs) => {
  const keys = new Map(base.boxes.map((box) => [valuesOf(box), box.key]));
  const boxes = theirs.boxes.map((box) => ({...box, key: keys.get(valuesOf(box)) || box.key}));
  return {...theirs, boxes};
};

/**
 * `theirs`, from withKeysOf, with what `mine` changed of `base`. Null if they disagree on a box.
 * @type {(base: Labels, mine: Labels, theirs: Labels) => Labels | null}
 */
export const merged = (base, mine, theirs) => {
  const [before, my, their] =
    [base, mine, theirs].map(({boxes}) => new Map(boxes.map((box) => [box.key, box])));
  const theirNew = theirs.boxes.filter((box) => !before.has(box.key));
  /** @param {Box} box */
  const theirNewOn = (box) =>
    theirNew.find((each) => isRegion(each) === isRegion(box) && iou(each, box) > SAME_FRUIT);

  for (const was of base.boxes) {
    const now = my.get(was.key);
    if (their.has(was.key)) {
      // It was moved onto a fruit that they have boxed.
      if (now && theirNewOn(now) && !theirNewOn(was)) return null;
      continue;
    }
    const agreed =
      now ? [was, ...theirNew].some((box) => valuesOf(box) === valuesOf(now)) : !theirNewOn(was);
    if (!agreed) return null;
  }
  let boxes = theirs.boxes.flatMap((box) => {
    const kept = before.has(box.key) ? my.get(box.key) : box;
    return kept ? [{...kept, from: box.from}] : [];
  });
  for (const box of mine.boxes.filter((each) => !before.has(each.key))) {
    const twin = theirNewOn(box);
    if (!twin) boxes.push({...box, from: null});
    else if (twin.class !== box.class || twin.difficult !== box.difficult) return null;
    else if (box.occlusion !== null && box.occlusion !== twin.occlusion) return null;
    // A person's box goes before a model's, which the slider could hide.
    else if (twin.score !== null && twin.occlusion === null)
      boxes = boxes.map((each) => (each.key === twin.key ? {...box, from: twin.from} : each));
  }
  return {boxes, verified: mine.verified === base.verified ? theirs.verified : mine.verified};
};
