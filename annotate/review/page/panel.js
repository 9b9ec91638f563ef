// Everything around the canvas: the bar, the side panel and the banner.
import {classes, colourOf} from "./boxes.js";
import {button, byId, choice, counted, fill, inputById, make, toast} from "./dom.js";

/**
 * @typedef {import("./editor.js").Editor} Editor
 * @typedef {import("./session.js").Session} Session
 */

/**
 * Calls `action` with the field's text on Enter, and gives the keys back to the editor.
 * @param {string} id
 * @param {(text: string) => void} action
 */
function onEnter(id, action) {
  const field = inputById(id);
  field.onkeydown = (event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.stopPropagation();
    const text = field.value.trim();
    field.value = "";
    field.blur();
    if (event.key === "Enter" && text) action(text);
  };
}

/** @param {Editor} editor */
export function wirePanel(editor) {
  byId("back").onclick = () => editor.host.leave();
  byId("undo").onclick = () => editor.undo();
  byId("redo").onclick = () => editor.redo();
  byId("fit").onclick = () => editor.stage.fit();
  byId("previous").onclick = () => editor.step(-1);
  byId("next").onclick = () => editor.step(1);
  byId("accept").onclick = () => editor.accept();
  byId("delete").onclick = () => editor.remove();
  byId("tighten").onclick = () => editor.tighten();
  byId("remedy").onclick = () => editor.takeProposal();
  byId("sweep").onclick = () => editor.stage.sweep.step(false);
  const least = inputById("least-score");
  least.oninput = () => editor.setLeastScore(least.valueAsNumber);
  const brightness = inputById("brightness");
  brightness.oninput = () => {
    editor.stage.brightness = brightness.valueAsNumber;
    editor.stage.draw();
  };
  byId("withdraw").onclick = () => editor.changeSelected({occlusion: null});
  const difficult = inputById("difficult");
  difficult.onchange = () => editor.changeSelected({difficult: difficult.checked});
  const slider = inputById("occlusion");
  slider.oninput = () => editor.changeSelected({occlusion: slider.valueAsNumber / 100}, "slide");
  const subset = inputById("subset");
  subset.onchange = () => {
    editor.tag("subset", subset.value);
    subset.blur();
  };
  onEnter("class-name", (name) => editor.setClass(name));
  onEnter("tag", (text) => {
    const parts = /^([^=]+)=(.*)$/.exec(text);
    if (parts) editor.tag(parts[1], parts[2]);
    else toast("A tag is a name, = and a value, as in weather=rain.");
  });
}

/** @param {string[]} subsets */
export function offerSubsets(subsets) {
  const options = subsets.map((name) => new Option(name));
  byId("subset").replaceChildren(new Option("auto", ""), ...options);
}

/** @param {Editor} editor */
function showClasses(editor) {
  const {selection, fruit} = editor;
  const current = selection.length ? selection.map((box) => box.class) : [editor.className];
  const lines = classes.map((name, index) => {
    const dot = make("span", "dot");
    dot.style.background = colourOf(name);
    const count = fruit.filter((box) => box.class === name).length;
    return choice(
      current.includes(name),
      () => editor.setClass(name),
      dot,
      make("span", "name", name),
      make("span", "muted", count ? `× ${count}` : ""),
      index < 9 ? make("kbd", "", String(index + 1)) : "",
    );
  });
  fill("classes", lines);
}

/** @param {import("./boxes.js").Box[]} selection */
function showFruit(selection) {
  const [box] = selection;
  byId("fruit").hidden = !box;
  byId("no-fruit").hidden = Boolean(box);
  const size =
    box ? `${Math.round(box.xmax - box.xmin)} × ${Math.round(box.ymax - box.ymin)} px` : "";
  byId("size").textContent = selection.length > 1 ? `${selection.length} selected` : size;
  if (!box) return;
  const given = box.occlusion !== null;
  const fraction = given ? box.occlusion : box.estimate;
  const percent = Math.round(100 * (fraction || 0));
  byId("fraction").textContent =
    fraction === null ? "unknown" : `${given ? "" : "about "}${percent}%`;
  inputById("occlusion").valueAsNumber = percent;
  byId("occlusion").classList.toggle("estimated", !given);
  inputById("withdraw").disabled = !given;
  inputById("difficult").checked = selection.every((each) => each.difficult);
}

/** @param {Editor} editor */
function showScores(editor) {
  const hidden = editor.boxes.length - editor.shown.length;
  byId("scores").hidden = !editor.boxes.some((box) => editor.isDoubtful(box, Infinity));
  byId("doubtful").textContent =
    editor.leastScore ? `${hidden} hidden, under ${editor.leastScore.toFixed(2)}` : "all shown";
  inputById("least-score").valueAsNumber = editor.leastScore;
  byId("verdict").textContent =
    hidden ? `Accept the ${editor.fruit.length} shown` : "Accept and next";
}

/** @param {Editor} editor */
function showMistake({mistake, proposal}) {
  byId("mistake").hidden = !mistake;
  if (!mistake) return;
  byId("doubt").textContent = proposal ? proposal.text : "This has been corrected.";
  byId("remedy").hidden = !proposal;
  byId("remedy-name").textContent = proposal ? proposal.remedy : "";
  byId("verdict").textContent = proposal ? "The labels are right" : "Next";
}

/** @param {Editor} editor */
export function showSharing({claims, session}) {
  const taken = session && claims.taken.get(session.labelState.id);
  byId("shared").hidden = !taken || taken.accepted;
  byId("shared").textContent = taken ? `${taken.reviewer} is working on this photo too.` : "";
}

/** @param {import("./api.js").LabelState} labelState */
function notesOn(labelState) {
  const notes = [];
  if (labelState.state === "excluded") notes.push(`Set aside: ${labelState.reason}.`);
  if (labelState.model) notes.push(`Drawn by ${labelState.model}. Not trained on until accepted.`);
  if (labelState.author) notes.push(`Last changed or accepted by ${labelState.author}.`);
  if (labelState.xml) notes.push(`Changes go to ${labelState.file}`);
  else if (labelState.file)
    notes.push(`Read from ${labelState.file}. A change goes to a new XML file, which comes first.`);
  else if (!labelState.refusal)
    notes.push("No labels yet. Accepting it as it is says that it has no fruit.");
  if (labelState.copies)
    notes.push(`Copies of this photo that share these labels: ${labelState.copies}.`);
  return notes.map((note) => make("p", "", note));
}

/**
 * @param {Editor} editor
 * @param {import("./api.js").LabelState} labelState
 */
function showPhoto(editor, labelState) {
  const row = editor.rows[editor.index];
  byId("pixels").textContent =
    labelState.width ? `${labelState.width} × ${labelState.height} px` : "";
  const subset = /** @type {HTMLSelectElement} */ (byId("subset"));
  subset.options[0].text = row.subset && !labelState.given_subset ? `auto: ${row.subset}` : "auto";
  subset.value = labelState.given_subset || "";
  const tags = labelState.tags.map(
    ([key, value]) => button("name", () => editor.tag(key, ""), `${key}=${value} ×`));
  fill("tags", tags);
  const problems = row.problems.map(({message}) => make("p", "problem", message));
  byId("notes").replaceChildren(...problems, ...notesOn(labelState));
}

/**
 * @param {Editor} editor
 * @param {Session} session
 * @returns {[string, ...HTMLElement[]] | null}
 */
function obstacle(editor, session) {
  const {labelState} = session;
  if (session.conflict)
    return [
      "These labels were changed elsewhere, so yours are not saved. Theirs are dashed red.",
      button("", () => session.resolve(false), "Use theirs"),
      button("primary", () => session.resolve(true), "Keep mine"),
    ];
  if (session.error)
    return [`Not saved: ${session.error}`, button("primary", () => session.save(), "Try again")];
  if (labelState.refusal) return [`${labelState.refusal} ${labelState.reason || ""}`];
  if (!editor.stage.bitmap)
    return [
      "The photo could not be loaded.", button("", () => editor.go(editor.index), "Try again")
    ];
  if (session.editable) return null;
  const replace = () => {
    session.start.replace = true;
    editor.render();
  };
  return [labelState.reason || "", button("primary", replace, "Label it afresh")];
}

/**
 * @param {Editor} editor
 * @param {Session} session
 */
export function showPanel(editor, session) {
  const {labelState} = session;
  byId("path").textContent = byId("path").title = labelState.path;
  byId("state").dataset.state = labelState.state;
  byId("state").textContent = labelState.state + (labelState.verified ? " ✓" : "");
  byId("position").textContent = `${counted(editor.index + 1)} of ${counted(editor.rows.length)}`;
  const idle = session.unsaved ? "Not saved" : session.writes ? "Saved" : "";
  byId("saved").textContent = session.saving ? "Saving…" : idle;
  inputById("undo").disabled = !session.past.length && !editor.accepted.length;
  inputById("redo").disabled = !session.future.length;
  inputById("accept").disabled = !session.editable;
  showClasses(editor);
  showFruit(editor.selection);
  showScores(editor);
  showMistake(editor);
  inputById("brightness").valueAsNumber = editor.stage.brightness;
  showSharing(editor);
  showPhoto(editor, labelState);
  byId("begun").hidden = labelState.state !== "in-progress";
  const [text, ...buttons] = obstacle(editor, session) || [""];
  byId("banner").hidden = !text;
  fill("banner", [make("p", "", text), ...buttons]);
}
