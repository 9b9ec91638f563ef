// The editing of one photo: its history, and saving it. A session outlives the view of its photo,
// so a save goes on, and can be undone, after the person has moved to the next.
import {getLabelState, postChange, postTag} from "./api.js";
import {classNamed, keyed, rebased, sameLabels} from "./boxes.js";
import {messageOf, toast} from "./dom.js";
import {iou} from "./geometry.js";
import {merged, withKeysOf} from "./merge.js";

/**
 * @typedef {import("./api.js").LabelState} LabelState
 * @typedef {import("./boxes.js").Box} Box
 * @typedef {import("./boxes.js").Labels} Labels
 */

/** @type {(labelState: LabelState) => Labels} */
const labelsOf = (labelState) => ({
  boxes: labelState.boxes.map((box) => keyed({...box, class: classNamed(box.class)})),
  verified: labelState.verified,
});

/**
 * @type {(labelState: LabelState) => {base: string, state: string, labels: Labels, replace:
 *   boolean}}
 */
const startAt = (labelState) =>
  ({base: labelState.base, state: labelState.state, labels: labelsOf(labelState), replace: false});

export class Session {
  /**
   * @param {LabelState} labelState
   * @param {(session: Session) => void} onChange
   */
  constructor(labelState, onChange) {
    this.labelState = labelState;
    this.onChange = onChange;
    this.start = startAt(labelState);
    this.labels = this.saved = this.start.labels;
    /** @type {Labels[]} */
    this.past = [];
    /** @type {Labels[]} */
    this.future = [];
    this.gesture = "";
    this.saving = false;
    this.writes = 0;
    this.error = "";
    /** @type {LabelState | null} What someone else saved first. */
    this.conflict = null;
  }

  get unsaved() {
    return this.saving || this.labels !== this.saved;
  }

  get editable() {
    return !this.conflict && !this.labelState.refusal &&
      (!this.labelState.damaged || this.start.replace);
  }

  // Whether its scored boxes are still a model's, which nobody has vouched for.
  get unfinished() {
    return !this.labels.verified && ["prelabelled", "in-progress"].includes(this.labelState.state);
  }

  /**
   * Changes in a row that name the same gesture are undone as one.
   * @param {Partial<Labels>} change
   */
  apply(change, gesture = "") {
    const labels = {...this.labels, ...change};
    if (!this.editable || sameLabels(labels, this.labels)) return;
    if (!gesture || gesture !== this.gesture) this.past.push(this.labels);
    this.gesture = gesture;
    this.future = [];
    this.labels = labels;
    this.save();
  }

  /**
   * @param {number[]} keys
   * @param {(box: Box) => Box} change
   */
  change(keys, change, gesture = "") {
    const boxes = this.labels.boxes.map((box) => (keys.includes(box.key) ? change(box) : box));
    this.apply({boxes}, gesture && `${gesture} ${keys}`);
  }

  /** @param {boolean} back */
  travel(back) {
    const labels = this.editable && (back ? this.past : this.future).pop();
    if (!labels) return;
    (back ? this.future : this.past).push(this.labels);
    this.gesture = "";
    this.labels = labels;
    this.save();
  }

  // One request at a time; changes made meanwhile go together in the next.
  async save() {
    this.error = "";
    const mine = !this.saving;
    this.saving = true;
    this.onChange(this);
    if (!mine) return;
    try {
      while (!this.conflict && this.labels !== this.saved) await this.send(this.labels);
    } catch (error) {
      this.error = messageOf(error);
    }
    this.saving = false;
    this.onChange(this);
  }

  // Each saved box's index on the label state, by key. The label state has a repeated box only
  // once.
  get shown() {
    const [saved, {boxes}] = [this.saved.boxes, this.labelState];
    /** @type {(box: Box, i: number) => number} */
    const indexOf = (box, i) =>
      (saved.length === boxes.length ? i : boxes.findIndex((each) => iou(each, box) > 0.999));
    return new Map(saved.map((box, i) => [box.key, indexOf(box, i)]));
  }

  /** @param {Labels} labels */
  async send(labels) {
    this.writes++;
    const shown = this.shown;
    const {conflict, labelState} = await postChange(this.labelState.id, {
      boxes: labels.boxes.map((box) => ({...box, shown: shown.get(box.key)})),
      verified: labels.verified,
      version: this.labelState.version,
      base: this.start.base,
      replace: this.start.replace,
      restore: sameLabels(labels, this.start.labels),
    });
    if (conflict) {
      if (!this.merge(labelState)) this.conflict = labelState;
      return;
    }
    // A tag that was given meanwhile is newer than this answer.
    this.labelState = {
      ...labelState,
      tags: this.labelState.tags,
      given_subset: this.labelState.given_subset
    };
    this.saved = labels;
    // The dataset has the last word on a class's name, which may be renamed or carry a fraction.
    if (this.labels !== labels || labelState.boxes.length !== labels.boxes.length) return;
    const boxes = labels.boxes.map((box, i) => ({
                                     ...box,
                                     class: classNamed(labelState.boxes[i].class),
                                     occlusion: labelState.boxes[i].occlusion,
                                   }));
    if (!sameLabels(labels, {...labels, boxes})) this.labels = this.saved = {...labels, boxes};
  }

  /**
   * Takes in what was saved elsewhere, unless it disagrees with what is unsaved here. The history
   * takes it in too, so that undo leaves the other person's work alone.
   * @param {LabelState} labelState
   */
  merge(labelState) {
    const {picture, damaged, refusal, state} = labelState;
    if (picture !== this.labelState.picture || damaged || refusal || this.start.replace)
      return false;
    // An acceptance must not pass to a model's new boxes, which nobody has seen.
    const accepts = this.labels.verified && !this.saved.verified;
    if (accepts && !["labelled", "in-progress"].includes(state)) return false;
    // Nor may it delete hidden boxes that another person has vouched for meanwhile.
    if (accepts && state === "labelled" && this.labels.boxes.length < this.saved.boxes.length)
      return false;
    const start = startAt(labelState);
    start.labels = withKeysOf(this.saved, start.labels);
    const labels = merged(this.saved, this.labels, start.labels);
    if (!labels) return false;
    const past = this.past.flatMap((each) => merged(this.saved, each, start.labels) || []);
    this.restart(labelState, start);
    this.past = past;
    if (!sameLabels(labels, this.labels)) this.labels = labels;
    toast(`Merged with the changes of ${labelState.author || "another program"}.`);
    return true;
  }

  /** @param {LabelState} labelState */
  restart(labelState, start = startAt(labelState)) {
    this.labelState = labelState;
    this.start = start;
    this.labels = this.saved = this.start.labels;
    this.past = [];
    this.future = [];
    this.conflict = null;
    this.error = this.gesture = "";
  }

  /**
   * The version that is not chosen stays one undo away.
   * @param {boolean} keepMine
   */
  resolve(keepMine) {
    if (!this.conflict) return;
    const before = this.labels;
    this.restart(this.conflict);
    const mine = rebased(before, this.labels);
    this.start.replace = keepMine;
    if (keepMine) this.apply(mine);
    else this.past.push(mine);
    this.onChange(this);
  }

  // Takes what was saved elsewhere, unless there is work here that it could displace.
  async refresh() {
    const writes = this.writes;
    if (this.unsaved) return;
    const labelState = await getLabelState(this.labelState.id);
    if (this.unsaved || writes !== this.writes) return;
    if (JSON.stringify(labelState) === JSON.stringify(this.labelState)) return;
    if (labelState.version === this.labelState.version) this.labelState = labelState;
    else this.restart(labelState);
    this.onChange(this);
  }

  /**
   * @param {string} key
   * @param {string} value "" withdraws it.
   */
  async tag(key, value) {
    this.writes++;
    const labelState = await postTag(this.labelState.id, key, value);
    this.labelState = {
      ...this.labelState,
      tags: labelState.tags,
      given_subset: labelState.given_subset
    };
    this.onChange(this);
  }
}
