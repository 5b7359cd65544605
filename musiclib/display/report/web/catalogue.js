// Every piece, to search, sort and filter.
import { pieces, report } from "./data.js";
import { html } from "./elements.js";
import { download, headingOf, listing } from "./listing.js";

const PLAIN_LETTERS = {
  ß: "ss",
  ø: "o",
  æ: "ae",
  œ: "oe",
  ł: "l",
  đ: "d",
  ð: "d",
  þ: "th",
  ı: "i",
};
const FILTERS = ["label", "suggested", "tonic", "mode", "metre", "form", "doubt"];
const SHOWN = ["id", "label", "suggested", "confidence", "tonic", "mode", "metre", "bars", "form"];

function plain(text) {
  return text.replace(/['’‘`´ʼ]/g, "").normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "")
    .replace(/[ßøæœłđðþı]/g, (letter) => PLAIN_LETTERS[letter]).replace(/[^\p{L}\p{N}]+/gu, " ");
}

const searched = pieces.map((p) => plain([p.title, p.other_titles, p.id, p.label].join(" ")));
const isUsed = (column) => pieces.some((piece) => piece[column] != null);

function matching(asked) {
  const words = plain(asked.get("q") ?? "").split(" ").filter(Boolean);
  const filters = FILTERS.filter((column) => asked.get(column));
  const isTitled = (piece) => plain(piece.title ?? "").includes(words.join(" "));
  const found = pieces.filter((piece, at) =>
    words.every((word) => searched[at].includes(word)) &&
    filters.every((column) => piece[column] === asked.get(column))
  );
  return words.length
    ? found.filter(isTitled).concat(found.filter((piece) => !isTitled(piece)))
    : found;
}

export function catalogueView(asked) {
  const results = html("div"), columns = SHOWN.filter(isUsed);
  function remember(name, value) {
    if (value) asked.set(name, value);
    else asked.delete(name);
    history.replaceState(null, "", `#${asked}`);
  }
  function draw() {
    const found = matching(asked);
    const hasOthers = asked.get("q") && found.some((piece) => piece.other_titles);
    results.replaceChildren(listing(found, hasOthers ? [...columns, "other_titles"] : columns, {
      step: 50,
      noun: "piece",
      sort: asked.get("sort") ?? undefined,
      onsort: (sort) => remember("sort", sort),
      ondownload: () => download("catalogue", report.catalogue, pieces),
    }));
  }
  function filter(column) {
    const values = [...new Set(pieces.map((piece) => piece[column]))];
    const options = values.filter(Boolean).sort().map((value) =>
      html("option", { value, selected: value === asked.get(column) }, value.slice(0, 24))
    );
    const onchange = (event) => {
      remember(column, event.target.value);
      draw();
    };
    const any = html("option", { value: "" }, `Any ${headingOf(column)}`);
    return values.length > 1 && html("select", { onchange, "aria-label": column }, any, options);
  }
  draw();
  return [html("h1", {}, "Catalogue"), html("div", { class: "row" }, FILTERS.map(filter)), results];
}
