// The reader's decisions on labels. The browser keeps them, until they are downloaded as a table.
import { pieces, report } from "./data.js";
import { button, counted, html } from "./elements.js";
import { download } from "./listing.js";

const STORE = `musiclib:${report.title}`;
const labels = [...new Set(pieces.map((piece) => piece.label).filter(Boolean))].sort();
let decided = new Map(), isKept = true;

// Read before each change, so that two windows do not undo each other's work.
function changeDecisions(change = () => {}) {
  try {
    decided = new Map(JSON.parse(localStorage.getItem(STORE)));
    change();
    localStorage.setItem(STORE, JSON.stringify([...decided]));
  } catch {
    isKept = false;
    change();
  }
  for (const shown of document.querySelectorAll(".decision")) {
    shown.dispatchEvent(new Event("decided"));
  }
}

// A decision lapses if a later report has another piece or label under the same id.
const keyOf = (piece) => JSON.stringify([piece.id, piece.title, piece.label]);
const decisionOn = (piece) => decided.get(keyOf(piece));

function updating(element, update) {
  element.classList.add("decision");
  element.addEventListener("decided", update);
  update();
  return element;
}

export function labelChooser(piece) {
  const choose = (label) => changeDecisions(() => decided.set(keyOf(piece), label));
  const typed = html("input", {
    list: "labels",
    size: 12,
    placeholder: "Another label",
    "aria-label": "Another label",
  });
  const state = html("span", { class: "settled", role: "status" });
  const undo = button("Undo", () => {
    changeDecisions(() => decided.delete(keyOf(piece)));
    typed.focus();
  });
  function onsubmit(event) {
    event.preventDefault();
    const text = typed.value.trim();
    if (text) choose(labels.find((label) => label.toLowerCase() === text.toLowerCase()) ?? text);
    typed.value = "";
  }
  const { label, suggested } = piece;
  const form = html(
    "form",
    { class: "row", onsubmit },
    suggested && suggested !== label && button(`Accept “${suggested}”`, () => choose(suggested)),
    label && button(`Keep “${label}”`, () => choose(label)),
    typed,
    html("button", {}, "Set"),
    state,
    undo,
  );
  return updating(form, () => {
    undo.hidden = !decisionOn(piece);
    state.textContent = undo.hidden ? "" : `Decided: ${decisionOn(piece)}`;
  });
}

export function decisionsBar() {
  const state = html("span", { role: "status" });
  function save() {
    changeDecisions();
    const rows = pieces.map((piece) => ({
      piece: piece.id,
      label: decisionOn(piece) ?? piece.label,
      group: piece.group,
    }));
    download(
      "labels",
      ["piece", "label", ...(rows.some((row) => row.group) ? ["group"] : [])],
      rows,
    );
  }
  return updating(
    html("div", { class: "row" }, button("Download the label table", save), state),
    () => {
      const where = isKept
        ? "kept in this browser"
        : "which this browser will not keep: download them before you leave";
      state.textContent = `${counted(pieces.filter(decisionOn).length, "decision")}, ${where}.`;
    },
  );
}

changeDecisions();
document.body.append(
  html("datalist", { id: "labels" }, labels.map((value) => html("option", { value }))),
);
