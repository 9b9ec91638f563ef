// Rectangles and points.

/** @typedef {import("./api.js").Corners} Corners */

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

/** @type {(box: Corners, point: {x: number, y: number}) => boolean} */
export const holds = (box, {x, y}) =>
  box.xmin <= x && x <= box.xmax && box.ymin <= y && y <= box.ymax;

/** @param {Corners} box */
export const centreOf = (box) => ({x: (box.xmin + box.xmax) / 2, y: (box.ymin + box.ymax) / 2});
