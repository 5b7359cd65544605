// The pieces that need a decision: likely mislabelled, unlabelled and duplicate ones.
import { linkTo, pieces } from "./data.js";
import { decisionsBar, labelChooser } from "./decisions.js";
import { growing, html, whenSeen } from "./elements.js";
import { duplicates, verdict } from "./piece.js";
import { titledPlayer } from "./player.js";

const surestFirst = (found) =>
  found.sort((a, b) => Boolean(b.suggested) - Boolean(a.suggested) || b.confidence - a.confidence);

function doubtful(piece) {
  const shown = html(
    "details",
    {},
    html("summary", {}, "See and hear it"),
    whenSeen(() => titledPlayer(piece)),
  );
  return html(
    "div",
    { class: "doubt" },
    html("p", {}, linkTo(piece), " ", verdict(piece)),
    labelChooser(piece),
    shown,
  );
}

function copies(members) {
  const stacked = members.map((piece) => [
    whenSeen(() => titledPlayer(piece, html("span", { class: "quiet" }, piece.id))),
    labelChooser(piece),
  ]);
  const names = members.map((
    piece,
    at,
  ) => [at > 0 && " = ", linkTo(piece), piece.label && ` (${piece.label})`]);
  const shown = html(
    "details",
    {},
    html("summary", {}, "See and hear them, one above the other"),
    stacked,
  );
  return html("div", { class: "doubt" }, html("p", {}, names), shown);
}

const disagree = (members) => new Set(members.map((piece) => piece.label)).size > 1;
export const doubts = [
  {
    heading: "Likely mislabelled",
    about: "Each was judged without its own label, and sounds clearly like another class.",
    items: surestFirst(pieces.filter((piece) => piece.doubt === "mislabelled")),
    make: doubtful,
    noun: "piece",
  },
  {
    heading: "Without a label",
    about:
      "The surest suggestions come first. A suggestion enters the label table only when you accept it.",
    items: surestFirst(pieces.filter((piece) => !piece.label)),
    make: doubtful,
    noun: "piece",
  },
  {
    heading: "Duplicates",
    about:
      "These open alike or share most of their melody, in any key. Groups whose labels differ come first.",
    items: [...duplicates.values()].sort((a, b) => disagree(b) - disagree(a)),
    make: copies,
    noun: "group",
  },
].filter(({ items }) => items.length);

export function doubtsView() {
  const lists = doubts.map(({ heading, about, items, make, noun }) => {
    const list = html("div"), foot = growing(list, items, make, 50, noun);
    if (make === copies) list.querySelector("details").open = true;
    return [html("h2", {}, `${heading} (${items.length})`), html("p", {}, about), list, foot];
  });
  const how =
    "Accept or change labels here, or on any piece's page. Then download the label table, which has " +
    "every piece, and give it to musiclib as the labels of this collection.";
  return [html("h1", {}, "Doubts"), html("p", {}, how), decisionsBar(), lists];
}
