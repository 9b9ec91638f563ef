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
 * @property {{kind: string, message: string}[]} problems
 *
 * @typedef {object} Listing
 * @property {string} name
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
 */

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
const post = (path, body) => request(path, {
  method: "POST",
  headers: {"Content-Type": "application/json"},
  body: JSON.stringify(body),
});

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
 * @param {Row | LabelState} photo
 * @param {"thumb" | "screen" | "full"} size
 */
export const picturePath = (photo, size) => `photos/${photo.id}/${photo.picture}-${size}.jpg`;
