// The editor's keys, and the list of them. Where LabelImg has a key for something, it is the same.
import {classes} from "./boxes.js";
import {byId, make} from "./dom.js";

/**
 * @typedef {import("./editor.js").Editor} Editor
 * @typedef {(editor: Editor, event: KeyboardEvent) => void} Action
 */

const help = /** @type {HTMLDialogElement} */ (byId("help"));

/** @param {KeyboardEvent} event */
const digitOf = (event) => Number(event.code.slice(-1));

/** @type {(editor: Editor, change: Partial<Editor["stage"]>) => void} */
const setStage = (editor, change) => Object.assign(editor.stage, change).draw();

/** @type {Action} */
const nudge = (editor, {key, shiftKey}) => {
  const step = shiftKey ? 10 : 1;
  const towards = (/** @type {string} */ side) => (key === `Arrow${side}` ? step : 0);
  editor.nudge(towards("Right") - towards("Left"), towards("Down") - towards("Up"));
};

/** @type {(editor: Editor, what: Editor["stage"]["drawing"]) => void} */
const toggleDrawing = (editor, what) =>
  setStage(editor, {drawing: editor.stage.drawing === what ? "" : what});

/** @type {Action} */
const brighten = (editor) => {
  editor.stage.brightness = (Math.floor(editor.stage.brightness / 1.5) * 1.5 + 1.5) % 4.5;
  editor.render();
};

/** @type {Action} */
const moveSlider = (editor, {key}) =>
  editor.setLeastScore(editor.leastScore + (key === "," ? -0.05 : 0.05));

/**
 * As shown, what it does, its other names, and its action.
 * @type {[string, string, string[], Action?][]}
 */
const KEYS = [
  // A key held down must not accept photos that nobody has looked at.
  ["Space", "Accept, and go on", [], (editor, event) => event.repeat || editor.accept()],
  ["Click", "Box the fruit, as dotted", []],
  ["D", "Next photo", [], (editor) => editor.step(1)],
  [
    "E", "The same, even over a box", [],
    ({offers, stage}, event) => event.repeat || offers.take(stage.pointer)
  ],
  ["A", "Previous photo", [], (editor) => editor.step(-1)],
  [
    "R", "The same, in place of this box", [],
    ({offers, stage}, event) => event.repeat || offers.take(stage.pointer, stage.pointed)
  ],
  [
    "S", "Sweep on; with Shift, back", ["Shift+S"],
    (editor, event) => editor.stage.sweep.step(event.shiftKey)
  ],
  ["T", "Tighten the box", [], (editor, event) => event.repeat || editor.tighten()],
  ["B", "Brighten the shade", [], brighten],
  ["Drag", "Draw, move or resize", []],
  [", and .", "Show more or fewer pre-labels", [",", "."], moveSlider],
  ["W", "Draw, even over a box", [], (editor) => toggleDrawing(editor, "fruit")],
  ["I", "Draw a region to ignore", [], (editor) => toggleDrawing(editor, "region")],
  ["Ctrl drag or click", "Select many", []],
  ["Y", "Correct a likely mistake", [], (editor) => editor.takeProposal()],
  ["Delete, right click", "Delete the box", ["Delete", "Backspace"], (editor) => editor.remove()],
  ["Esc", "Cancel, or the gallery", ["Escape"], (editor) => editor.escape()],
  [
    "N", "Next box; with Shift, previous", ["Shift+N"],
    (editor, event) => editor.selectNext(event.shiftKey ? -1 : 1)
  ],
  ["Ctrl+Z", "Undo", [], (editor, event) => editor.undo(event.repeat)],
  ["Arrows", "Move it 1 px; with Shift, 10", ["Arrow", "Shift+Arrow"], nudge],
  ["Ctrl+Shift+Z", "Redo", ["Ctrl+Y"], (editor) => editor.redo()],
  [
    "1 to 9", "Its class", ["Digit"],
    (editor, event) => editor.setClass(classes[digitOf(event) - 1])
  ],
  ["Wheel", "Zoom", []],
  ["Ctrl+E", "Type its class", [], () => byId("class-name").focus()],
  ["Right or Shift drag", "Pan", []],
  [
    "Shift+0 to 9", "0 to 90% behind leaves", ["Shift+Digit"],
    (editor, event) => editor.changeSelected({occlusion: digitOf(event) / 10})
  ],
  ["Ctrl++", "Zoom in", ["+"], (editor) => editor.stage.zoomBy(1.25)],
  [
    "X", "Difficult, or not", [],
    (editor) => editor.changeSelected({difficult: !editor.selection.every((box) => box.difficult)})
  ],
  ["Ctrl+-", "Zoom out", ["-"], (editor) => editor.stage.zoomBy(0.8)],
  ["Ctrl+D", "Duplicate the box", [], (editor) => editor.duplicate()],
  ["Ctrl+=", "Original size", [], (editor) => editor.stage.zoomBy(1 / editor.stage.view.scale)],
  ["Ctrl+V", "Copy the last photo's boxes", [], (editor) => editor.copyPrevious()],
  ["Ctrl+F", "Fit the window", ["F"], (editor) => editor.stage.fit()],
  [
    "Ctrl+H", "Hide the boxes, or show them", ["H"],
    (editor) => setStage(editor, {boxesHidden: !editor.stage.boxesHidden})
  ],
  ["Ctrl+Shift+F", "Fit the width", [], (editor) => editor.stage.fitWidth()],
  ["Ctrl+A", "Show the boxes", [], (editor) => setStage(editor, {boxesHidden: false})],
  ["Ctrl+S", "Retry a failed save", [], (editor) => editor.session && editor.session.save()],
  ["Ctrl+J", "Stop drawing", [], (editor) => editor.stage.cancel()],
  ["?", "This list", [], () => help.showModal()],
];

/**
 * Digits go by their place on the keyboard, as do letters that are not Latin.
 * @param {KeyboardEvent} event
 */
function nameOf(event) {
  const {key, code} = event;
  let name = key === " " ? "Space" : key.replace(/^Arrow.*/, "Arrow");
  if (/^Digit\d$/.test(code) || (/^Numpad\d$/.test(code) && /\d/.test(key))) name = "Digit";
  else if (/^[a-z]$/i.test(key)) name = key.toUpperCase();
  else if (/^Key.$/.test(code) && key > "~") name = code.slice(-1);
  const shift = event.shiftKey && /^[A-Z]/.test(name);
  return (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + (shift ? "Shift+" : "") + name;
}

/** @param {Editor} editor */
export function wireKeys(editor) {
  for (const [shown, meaning] of KEYS)
    byId("keys").append(make("dt", "", shown), make("dd", "", meaning));
  byId("show-help").onclick = () => help.showModal();
  byId("region").onclick = () => toggleDrawing(editor, "region");
  help.onclick = () => help.close();
  // A control that was clicked would otherwise keep Space and the arrows for itself.
  byId("editor").onpointerup = () => {
    const focused = document.activeElement;
    if (focused instanceof HTMLElement && !focused.matches("select, input:not([type])"))
      setTimeout(() => focused.blur());
  };
  addEventListener("keydown", (event) => {
    const typing = event.target instanceof Element && event.target.matches("input, select");
    if (byId("editor").hidden || help.open || typing || event.altKey) return;
    const name = nameOf(event);
    const entry = KEYS.find(([shown, , others]) => shown === name || others.includes(name));
    if (!entry || !entry[3]) return;
    event.preventDefault();
    if (!editor.stage.drag || name === "Escape") entry[3](editor, event);
  });
}
