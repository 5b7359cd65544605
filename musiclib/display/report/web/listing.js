// A table that can be sorted and downloaded, and whose pieces are links.
import { byId, linkTo, parcel, records, report } from "./data.js";
import { button, growing, html, percent } from "./elements.js";

const PIECE_COLUMNS = { id: "piece", piece: "piece", match: "match", example: "example" };
const collator = new Intl.Collator("en", {
  numeric: true,
  sensitivity: "base",
  ignorePunctuation: true,
});

function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${value.replace(new RegExp(`^${report.formula}`), "'").replaceAll('"', '""')}"`;
}

export function download(name, columns, rows) {
  const lines = [columns, ...rows.map((row) => columns.map((column) => row[column]))];
  const text = lines.map((line) => line.map(csvCell).join(",") + "\r\n").join("");
  const href = URL.createObjectURL(new Blob(["\ufeff", text], { type: "text/csv" }));
  html("a", { href, download: `${name}.csv` }).click();
}

export async function downloadTable(name) {
  const table = await parcel(`table:${name}`);
  download(name.replace("/", "-"), table.columns, records(table));
}

function pieceIn(row, column) {
  return column in PIECE_COLUMNS && byId.get(row[column]);
}

function cell(row, column) {
  const value = row[column], piece = pieceIn(row, column);
  if (piece) return linkTo(piece);
  if (typeof value !== "number") return value == null ? "" : String(value);
  return column === "confidence" ? percent(value) : String(Number(value.toFixed(2)));
}

function sorted(rows, column, sign) {
  const key = (row) => pieceIn(row, column)?.title || row[column];
  const filled = (row) => key(row) != null && key(row) !== "";
  const order = (a, b) =>
    typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b);
  const known = rows.filter(filled).sort((a, b) => sign * order(key(a), key(b)));
  return known.concat(rows.filter((row) => !filled(row)));
}

export function headingOf(column) {
  return PIECE_COLUMNS[column] ?? column.replaceAll("_", " ");
}

// `sort` is a column's name, after a minus sign if it descends.
export function listing(rows, columns, { step, noun = "row", sort, onsort, ondownload }) {
  const body = html("tbody"), foot = html("div");
  const line = (row) =>
    html("tr", {}, columns.map((c) => html("td", { "data-heading": headingOf(c) }, cell(row, c))));
  const heads = columns.map((column) =>
    html(
      "th",
      { scope: "col" },
      button(headingOf(column), () => {
        sort = sort === column ? `-${column}` : column;
        onsort?.(sort);
        draw();
      }),
    )
  );
  function draw() {
    const by = sort?.replace(/^-/, ""), sign = by === sort ? 1 : -1;
    const way = sign > 0 ? "ascending" : "descending";
    heads.forEach((head, at) => head.setAttribute("aria-sort", columns[at] === by ? way : "none"));
    foot.replaceChildren(growing(body, by ? sorted(rows, by, sign) : rows, line, step, noun));
  }
  draw();
  const table = html("table", {}, html("thead", {}, html("tr", {}, heads)), body);
  const save = button("Download the whole table", ondownload);
  return html("div", { class: "listing" }, html("div", { class: "wide" }, table), foot, save);
}
