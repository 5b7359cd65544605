// One piece: its notation and sound, its facts, and all that was found in it.
import { byId, groupsBy, linkTo, report, titleOf, viewOf } from "./data.js";
import { decisionsBar, labelChooser } from "./decisions.js";
import { button, html, legendKey, percent, whenSeen } from "./elements.js";
import { headingOf } from "./listing.js";
import { Player, titledPlayer } from "./player.js";

const FACTS = ["label", "tonic", "mode", "written_key", "metre", "bars", "form", "range", "group"];
const [FOR, AGAINST] = report.colours;
export const duplicates = groupsBy("duplicates");

export function verdict({ label, suggested, confidence, doubt }) {
  if (!report.classified) return label ? `Labelled ${label}.` : "It has no label.";
  if (!suggested) {
    return `${
      label ? `Labelled ${label}` : "It has no label"
    }. No class fits it well enough to suggest.`;
  }
  const sounds = `It sounds like ${suggested} (${percent(confidence)} sure)`;
  if (!label) return `It has no label. ${sounds}.`;
  if (label === suggested) return `${sounds}, as labelled.`;
  return `Labelled ${label}. ${sounds}${doubt ? ", so the label may be wrong" : ""}.`;
}

function reasonsLayer({ evidence, winner, rival }) {
  const shade = (value) =>
    `color-mix(in srgb, ${value > 0 ? FOR : AGAINST} ${Math.abs(value) * 25}%, #999)`;
  return {
    name: "Reasons",
    colours: evidence.map((value, row) => [row, shade(value)]),
    legend: () => [
      legendKey(`speaks for ${winner}`, FOR),
      legendKey(`speaks for ${rival}`, AGAINST),
      legendKey("says little", "#999"),
    ],
  };
}

function occurrencesLayer({ name, occurrences }, player) {
  function place(rows) {
    const bar = player.score.barOf(rows[0]);
    return bar !== undefined && button(`▶ ${bar === "0" ? "pickup" : `bar ${bar}`}`, () => {
      player.score.headsOf(rows[0])[0].scrollIntoView({ block: "nearest" });
      player.playRows(rows);
    });
  }
  return {
    name,
    colours: occurrences.flatMap((rows, at) =>
      rows.map((row) => [row, report.colours[2 * (at % 2)]])
    ),
    legend: () => [`${name} is at`, occurrences.map(place)],
  };
}

// Buttons that choose what the colours of the notes show.
function colouring(view, player) {
  const found = [...view.motifs ?? [], ...view.patterns ?? []].map((each) =>
    occurrencesLayer(each, player)
  );
  const layers = [...(view.evidence ? [reasonsLayer(view)] : []), ...found];
  if (!layers.length || !player.score) return null;
  layers.push({ name: "Nothing", colours: [], legend: () => [] });
  const legend = html("div"),
    buttons = layers.map((layer, at) => button(layer.name, () => choose(at)));
  function choose(chosen) {
    buttons.forEach((each, at) => each.setAttribute("aria-pressed", at === chosen));
    player.score.paint(layers[chosen].colours);
    legend.replaceChildren(html("div", { class: "row" }, layers[chosen].legend()));
  }
  choose(0);
  return [html("div", { class: "row" }, "Colour the notes by", buttons), legend];
}

function aspects({ winner, rival, ...view }) {
  const aspects = Object.entries(view.aspects);
  const strongest = Math.max(...aspects.map(([, weight]) => Math.abs(weight)));
  const side = (sign, name) => {
    const own = aspects.filter(([, weight]) => sign * weight > strongest / 10).sort((a, b) =>
      sign * (b[1] - a[1])
    );
    return own.length ? `For ${name}: its ${own.map(([aspect]) => aspect).join(", ")}. ` : "";
  };
  return html("p", {}, side(1, winner), side(-1, rival));
}

function related(other, remark) {
  const shown = html(
    "details",
    {},
    html("summary", {}, "See and hear it"),
    whenSeen(() => titledPlayer(other)),
  );
  return html("li", {}, linkTo(other), other.label && ` (${other.label})`, `: ${remark}`, shown);
}

function relatives(piece, view) {
  const copies = (duplicates.get(piece.duplicates) ?? []).filter((other) => other !== piece);
  const others = (view.relatives ?? []).map(([id, sure]) => [byId.get(id), sure]).filter(([o]) =>
    !copies.includes(o)
  );
  const items = [
    ...copies.map((other) => related(other, "a duplicate")),
    ...others.map(([other, sure]) => related(other, `a relative (${percent(sure)} sure)`)),
  ];
  return items.length
    ? html("ul", { style: "padding-left:1.1em" }, items)
    : html("p", {}, "None in this collection.");
}

export async function pieceView(piece) {
  const view = await viewOf(piece), player = new Player(view);
  const facts = FACTS.filter((name) => piece[name] != null).map((name) =>
    html("div", {}, html("dt", {}, headingOf(name)), html("dd", {}, piece[name]))
  );
  return [
    html("h1", {}, titleOf(piece)),
    html(
      "div",
      { class: "quiet" },
      piece.other_titles && `Also called ${piece.other_titles} · `,
      piece.id,
    ),
    html("dl", { class: "facts" }, facts),
    html("p", { class: "finding" }, verdict(piece)),
    view.aspects && aspects(view),
    colouring(view, player),
    player.element,
    !view.patterns?.length && html("p", { class: "quiet" }, "No repeated pattern was found in it."),
    view.relatives && [html("h2", {}, "Relatives"), relatives(piece, view)],
    !report.alone && [html("h2", {}, "Its label"), labelChooser(piece), decisionsBar()],
  ];
}
