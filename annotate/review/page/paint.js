// Draws a photo and its boxes.
import {colourOf} from "./boxes.js";

/**
 * @typedef {import("./boxes.js").Box} Box
 * @typedef {import("./api.js").Corners} Corners
 *
 * @typedef {object} Scene
 * @property {import("./boxes.js").Size} photo
 * @property {ImageBitmap | null} bitmap
 * @property {{scale: number, x: number, y: number}} view
 * @property {Box[]} boxes
 * @property {Corners[]} rivals The boxes that were saved elsewhere.
 * @property {number} selected
 * @property {number} hovered
 * @property {{x: number, y: number} | null} guides
 */

const DARK = "#0f1512";

/** @type {(box: Corners, view: Scene["view"]) => [number, number, number, number]} */
const onScreen = (box, {scale, x, y}) => [x + box.xmin * scale,
                                          y + box.ymin * scale,
                                          (box.xmax - box.xmin) * scale,
                                          (box.ymax - box.ymin) * scale,
];

/**
 * A dark rim keeps a line visible on sky and fruit alike.
 * @param {CanvasRenderingContext2D} pen
 * @param {[number, number, number, number]} rectangle
 * @param {string} colour
 * @param {number[]} dashes
 */
function outline(pen, rectangle, colour, dashes, width = 1.5) {
  pen.setLineDash(dashes);
  pen.strokeStyle = "#0009";
  pen.lineWidth = width + 2;
  pen.strokeRect(...rectangle);
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.strokeRect(...rectangle);
  pen.setLineDash([]);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Box} box
 * @param {Scene} scene
 */
function decorate(pen, box, scene) {
  const inFocus = box.key === scene.selected || box.key === scene.hovered;
  if (!inFocus && box.occlusion === null) return;
  const [x, y, width, height] = onScreen(box, scene.view);
  const colour = colourOf(box.class);
  const fraction = box.occlusion === null ? "" : `${Math.round(100 * box.occlusion)}%`;
  const text = inFocus ? `${box.class} ${fraction}`.trim() : fraction;
  const top = y >= 24 ? y - 22 : y + height + 5;
  pen.fillStyle = colour;
  pen.fillRect(x - 1, top, pen.measureText(text).width + 10, 17);
  pen.fillStyle = DARK;
  pen.fillText(text, x + 4, top + 13);
  if (box.key !== scene.selected) return;
  pen.fillStyle = `${colour}1c`;
  pen.fillRect(x, y, width, height);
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
  if (scene.bitmap && scene.bitmap.width)
    pen.drawImage(scene.bitmap, view.x, view.y, photo.width * view.scale,
                  photo.height * view.scale);
  for (const box of scene.boxes)
    outline(pen, onScreen(box, view), colourOf(box.class), box.difficult ? [5, 4] : []);
  for (const box of scene.rivals) outline(pen, onScreen(box, view), "#ff4b3a", [8, 6], 3);
  pen.font = "600 12px Inter, system-ui, sans-serif";
  for (const box of scene.boxes) decorate(pen, box, scene);
  if (!guides) return;
  pen.fillStyle = "#fffb";
  pen.fillRect(view.x + guides.x * view.scale, 0, 1, canvas.clientHeight);
  pen.fillRect(0, view.y + guides.y * view.scale, canvas.clientWidth, 1);
}
