// The notebooks' sections, with their tables, notation and map brought to life.
import { byId, linkTo, parcel, records, report, unpack } from "./data.js";
import { button, counted, html } from "./elements.js";
import { downloadTable, listing } from "./listing.js";
import { mapOf } from "./map.js";
import { markedPlayer } from "./player.js";

async function enliven(place) {
  const { table, columns, rows, view, piece } = place.dataset;
  if (piece !== undefined) return byId.has(piece) ? linkTo(byId.get(piece)) : place.textContent;
  if (view) {
    const { id, title, marks, ...shown } = await unpack(view);
    return markedPlayer(
      shown,
      byId.has(id) ? linkTo(byId.get(id), title) : html("b", {}, title),
      marks,
    );
  }
  const whole = records(await parcel(`table:${table}`));
  if (place.dataset.map !== undefined) return mapOf(whole);
  return listing(whole, JSON.parse(columns), {
    step: Number(rows),
    ondownload: () => downloadTable(table),
  });
}

export async function sectionView(name) {
  const section = document.getElementById(`section:${name}`).content.cloneNode(true);
  const places = [...section.querySelectorAll("[data-table], [data-view], [data-piece]")];
  await Promise.all(places.map(async (place) => place.replaceWith(await enliven(place))));
  for (const figure of section.querySelectorAll("img")) {
    figure.addEventListener("click", () => figure.classList.toggle("full"));
  }
  return section;
}

export function tablesView() {
  const items = report.tables.map(([name, rows]) =>
    html(
      "div",
      { class: "row" },
      button(`${name.replace("/", ": ").replaceAll("_", " ")}`, () => downloadTable(name)),
      counted(rows, "row"),
    )
  );
  return [
    html("h1", {}, "Tables"),
    html("p", {}, "Each downloads whole, as a file that a spreadsheet opens."),
    items,
  ];
}
