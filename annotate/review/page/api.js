// The server's requests. Paths are relative, so each carries the token of the page's address.

/**
 * @typedef {{xmin: number, ymin: number, xmax: number, ymax: number}} Corners
 *
 * @typedef {object} Marks
 * @property {number | null} from Its index on the label state that editing began with.
 * @property {string} class
 * @property {boolean} difficult
 * @property {number | null} occlusion A person's value.
 * @property {number | null} estimate
 * @property {number | null} score The model's, until a person changes the box.
 *
 * @typedef {Corners & {class: string | null}} Offer
 * @typedef {{photo: number, kind: string, class: string, rank: number}} Doubt
 * @typedef {Corners & Doubt & {labelled?: Corners}} Mistake `labelled` is a badly placed box.
 * @typedef {{id: number, reviewer: string, accepted: boolean}} Taken
 *
 * @typedef {object} Row A photo in the gallery.
 * @property {number} id
 * @property {string} path
 * @property {string} state
 * @property {string | null} subset
 * @property {string | null} split
 * @property {string} picture
 * @property {number} width
 * @property {number} height
 * @property {number} fruit
 * @property {boolean} verified
 * @property {[string, string][]} outlines A class, and its boxes as an SVG path.
 * @property {string[]} tags
 * @property {string | null} author
 * @property {{kind: string, message: string}[]} problems
 *
 * @typedef {object} Listing
 * @property {string} name
 * @property {string} user Who started cit-review.
 * @property {number} least_score
 * @property {string[]} states
 * @property {string[]} subsets
 * @property {[string, string][]} problems Each kind, and its title.
 * @property {Row[]} photos
 *
 * @typedef {object} LabelState A photo's labels, as the server has them.
 * @property {number} id
 * @property {string} path
 * @property {string} state
 * @property {string | null} reason
 * @property {string | null} model
 * @property {string} picture
 * @property {number} width
 * @property {number} height
 * @property {string | null} file
 * @property {boolean} xml Whether changes go to that file.
 * @property {number} copies
 * @property {boolean} damaged
 * @property {string | null} refusal
 * @property {string} version
 * @property {string} base
 * @property {boolean} verified
 * @property {(Corners & Marks)[]} boxes
 * @property {string | null} given_subset
 * @property {[string, string][]} tags
 * @property {string | null} author Who last changed or accepted them.
 */

// Who is at this page. Every change carries the name.
export const reviewer = {
  name: ""
};

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("cit-review does not answer; check that it is still running");
  });
  if (!response.ok && response.status !== 409) throw new Error((await response.json()).error);
  return response;
}

/**
 * @param {string} path
 * @param {object} body
 */
const post = (path, body, keepalive = false) => request(path, {
  method: "POST",
  headers: {"Content-Type": "application/json"},
  body: JSON.stringify({...body, reviewer: reviewer.name}),
  keepalive,
});

/** @param {Corners} box */
export const cornersOf = ({xmin, ymin, xmax, ymax}) => ({xmin, ymin, xmax, ymax});

/** @returns {Promise<Listing>} */
export const getListing = async () => (await request("photos")).json();

/** @type {(id: number) => Promise<LabelState>} */
export const getLabelState = async (id) => (await request(`photos/${id}`)).json();

/** @type {(id: number, change: object) => Promise<{conflict: boolean, labelState: LabelState}>} */
export const postChange = async (id, change) => {
  const response = await post(`photos/${id}`, change);
  return {conflict: !response.ok, labelState: await response.json()};
};

/** @type {(id: number, key: string, value: string) => Promise<LabelState>} */
export const postTag = async (id, key, value) =>
  (await post(`photos/${id}/tags`, {key, value})).json();

/**
 * Has the model look at the photo, and then at the next one.
 * @type {(id: number, next: number) => Promise<unknown>}
 */
export const postPrepare = (id, next) => post(`photos/${id}/prepare`, {next});

/** @type {(id: number, at: {x: number, y: number}, boxes: Corners[]) => Promise<Offer | null>} */
export const postBox = async (id, at, boxes) =>
  (await (await post(`photos/${id}/box`, {...at, boxes: boxes.map(cornersOf)})).json()).box;

/** @type {(id: number, loose: Corners[], others: Corners[]) => Promise<(Offer | null)[]>} */
export const postTighten = async (id, loose, others) => {
  const body = {loose: loose.map(cornersOf), boxes: others.map(cornersOf)};
  return (await (await post(`photos/${id}/tighten`, body)).json()).boxes;
};

/**
 * Giving up all claims outlives the page.
 * @param {number} page
 * @param {[number, boolean][]} photos Each id, and whether it is known to be accepted.
 * @returns {Promise<{taken: Taken[], namesake: boolean}>}
 */
export const postClaims = async (page, photos) =>
  (await post("photos/claims", {page, photos}, !photos.length)).json();

/** @returns {Promise<{run: string | null, mistakes: Mistake[]}>} */
export const getMistakes = async () => (await request("photos/mistakes")).json();

/** @param {Mistake} mistake */
export const postDismissal = (mistake) =>
  post(`photos/${mistake.photo}/dismiss`, cornersOf(mistake));

/**
 * @param {Row | LabelState} photo
 * @param {"thumb" | "screen" | "full"} size
 */
export const picturePath = (photo, size) => `photos/${photo.id}/${photo.picture}-${size}.jpg`;
