// Photos, decoded ahead of time so that showing one costs a single draw.
import {picturePath, request} from "./api.js";

/** @typedef {import("./api.js").Row | import("./api.js").LabelState} Photo */

/** @type {Map<string, {bitmap: Promise<ImageBitmap>, loader: AbortController}>} */
const kept = new Map();

/**
 * @param {Photo} photo
 * @param {"screen" | "full"} size
 */
export function loadPicture(photo, size) {
  const path = picturePath(photo, size);
  let entry = kept.get(path);
  if (!entry) {
    const loader = new AbortController();
    const bitmap = request(path, {signal: loader.signal})
                     .then((response) => response.blob())
                     .then((blob) => createImageBitmap(blob));
    entry = {bitmap, loader};
    kept.set(path, entry);
    bitmap.catch(() => loader.signal.aborted || kept.delete(path));
  }
  return entry.bitmap;
}

/**
 * Frees every picture but these photos' at screen size, and stops loading them.
 * @param {Photo[]} photos
 */
export function keepPictures(photos) {
  const wanted = photos.map((photo) => picturePath(photo, "screen"));
  for (const [path, entry] of kept) {
    if (wanted.includes(path)) continue;
    kept.delete(path);
    entry.loader.abort();
    entry.bitmap.then(
      (bitmap) => bitmap.close(),
      () => null,
    );
  }
}
