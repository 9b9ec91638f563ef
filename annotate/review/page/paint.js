// Draws a photo and its boxes.
import {colourOf, isRegion} from "./boxes.js";
import {area, intersection} from "./geometry.js";

/**
 * @typedef {import("./boxes.js").Box} Box
 * @typedef {import("./api.js").Corners} Corners
 *
 * @typedef {object} Scene
 * @property {import("./boxes.js").Size} photo
 * @property {ImageBitmap | null} bitmap
 * @property {number} brightness From 0; each 1 about doubles the light in the shade.
 * @property {{scale: number, x: number, y: number}} view
 * @property {Box[]} boxes
 * @property {boolean} scored Whether scores are shown.
 * @property {Corners[]} rivals The boxes that were saved elsewhere, or a likely mistake.
 * @property {Set<number>} selected
 * @property {number} hovered
 * @property {Corners | null} dotted The box on offer, or the band that selects.
 * @property {{x: number, y: number} | null} guides
 */

const DARK = "#0f1512";
// The room that a score takes, in screen pixels.
const SCORE = {
  width: 22,
  height: 16
};

/** @type {(box: Corners, view: Scene["view"]) => [number, number, number, number]} */
const onScreen = (box, {scale, x, y}) => [x + box.xmin * scale,
                                          y + box.ymin * scale,
                                          (box.xmax - box.xmin) * scale,
                                          (box.ymax - box.ymin) * scale,
];

/**
 * A black rim keeps a line visible on sky, sunlit leaves and fruit alike.
 * @param {CanvasRenderingContext2D} pen
 * @param {[number, number, number, number]} rectangle
 * @param {string} colour
 * @param {number[]} dashes
 */
function outline(pen, rectangle, colour, dashes, width = 2) {
  pen.strokeStyle = "#000";
  pen.lineWidth = width + 2;
  pen.strokeRect(...rectangle);
  pen.setLineDash(dashes);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.strokeRect(...rectangle);
  pen.setLineDash([]);
}

/**
 * Whether a score above the box would be in view, and cover no other fruit.
 * @param {Box} box
 * @param {Scene} scene
 */
function hasRoomForScore(box, {boxes, view}) {
  const [x, y, width] = onScreen(box, view);
  if (width < SCORE.width || x < 0 || y < 0 || x > innerWidth || y > innerHeight) return false;
  const [xmax, ymin] = [box.xmin + SCORE.width / view.scale, box.ymin - SCORE.height / view.scale];
  const label = {xmin: box.xmin, ymin, xmax, ymax: box.ymin};
  return !boxes.some((each) => !isRegion(each) && area(intersection(each, label)) > 0);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {Scene} scene
 */
function decorate(pen, box, scene) {
  const [x, y, width, height] = onScreen(box, scene.view);
  const colour = colourOf(box.class);
  const selected = scene.selected.has(box.key);
  const alone = selected && scene.selected.size === 1;
  const inFocus = alone || box.key === scene.hovered;
  const score = scene.scored && (inFocus || hasRoomForScore(box, scene)) ? box.score : null;
  const text =
    [
      inFocus || isRegion(box) ? box.class : "",
      score === null ? "" : score.toFixed(2).replace(/^0/, ""),
      box.occlusion === null ? "" : `${Math.round(100 * box.occlusion)}%`,
    ].filter(Boolean)
      .join(" ");
  if (text) {
    const top = y >= 22 ? y - (alone ? 20 : 16) : y + height + 5;
    pen.fillStyle = inFocus ? colour : "#000b";
    pen.fillRect(x - 1, top, pen.measureText(text).width + 6, 14);
    pen.fillStyle = inFocus ? DARK : colour;
    pen.fillText(text, x + 2, top + 11);
  }
  if (!selected) return;
  pen.fillStyle = colour + (alone ? "1c" : "80");
  pen.fillRect(x, y, width, height);
  if (!alone) return;
  pen.fillStyle = colour;
  pen.strokeStyle = DARK;
  pen.lineWidth = 1;
  for (const cornerX of [x, x + width])
    for (const cornerY of [y, y + height]) {
      pen.fillRect(cornerX - 4, cornerY - 4, 8, 8);
      pen.strokeRect(cornerX - 4, cornerY - 4, 8, 8);
    }
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Scene} scene
 */
export function paint(canvas, scene) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", {alpha: false}));
  const {photo, view, guides} = scene;
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.fillStyle = DARK;
  pen.fillRect(0, 0, canvas.clientWidth + 1, canvas.clientHeight + 1);
  // A bitmap that was freed has no width.
  if (scene.bitmap && scene.bitmap.width) {
    const place = onScreen({xmin: 0, ymin: 0, xmax: photo.width, ymax: photo.height}, view);
    pen.drawImage(scene.bitmap, ...place);
    // Screening the photo with itself lifts the shade, and burns nothing out.
    pen.globalCompositeOperation = "screen";
    for (let left = scene.brightness; left > 0; left--) {
      pen.globalAlpha = Math.min(left, 1);
      pen.drawImage(scene.bitmap, ...place);
    }
    pen.globalCompositeOperation = "source-over";
    pen.globalAlpha = 1;
  }
  pen.fillStyle = `${DARK}90`;
  for (const box of scene.boxes.filter(isRegion)) pen.fillRect(...onScreen(box, view));
  for (const box of scene.boxes)
    outline(pen, onScreen(box, view), colourOf(box.class), box.difficult ? [5, 4] : []);
  for (const box of scene.rivals) outline(pen, onScreen(box, view), "#ff4b3a", [8, 6], 3);
  if (scene.dotted) outline(pen, onScreen(scene.dotted, view), "#fff", [3, 3], 1.5);
  pen.font = "600 11px Inter, system-ui, sans-serif";
  for (const box of scene.boxes) decorate(pen, box, scene);
  if (!guides) return;
  pen.fillStyle = "#fffb";
  pen.fillRect(view.x + guides.x * view.scale, 0, 1, canvas.clientHeight);
  pen.fillRect(0, view.y + guides.y * view.scale, canvas.clientWidth, 1);
}
