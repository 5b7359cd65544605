// The address decides what is shown, so that links, Back and reloading all work.
import { catalogueView } from "./catalogue.js";
import { byId, report, titleOf } from "./data.js";
import { doubts, doubtsView } from "./doubts.js";
import { html } from "./elements.js";
import { pieceView } from "./piece.js";
import { sectionView, tablesView } from "./sections.js";
import { silence } from "./sound.js";

const main = document.querySelector("main"), searchBox = document.querySelector("header input");
const section = ([name, heading]) => [name, [heading, () => sectionView(name)]];
const [summary, ...sections] = report.sections.map(section);
const views = new Map([
  summary,
  ["catalogue", ["Catalogue", catalogueView]],
  ...(doubts.length ? [["doubts", ["Doubts", doubtsView]]] : []),
  ...sections,
  ["tables", ["Tables", tablesView]],
]);
const scrolled = new Map();
let turn = 0;

function asked() {
  return new URLSearchParams(report.alone ? { piece: report.alone } : location.hash.slice(1));
}

async function contentOf(address, name) {
  if (!address.has("piece")) return [views.get(name)[0], await views.get(name)[1](address)];
  const piece = byId.get(address.get("piece"));
  if (!piece) throw new Error(`This report has no piece called “${address.get("piece")}”.`);
  return [titleOf(piece), await pieceView(piece)];
}

async function show() {
  const address = asked(), own = ++turn;
  const name = address.has("piece")
    ? null
    : views.has(address.get("view"))
    ? address.get("view")
    : summary[0];
  const [title, content] = await contentOf(address, name).catch((
    error,
  ) => ["", html("p", {}, error.message)]);
  if (own !== turn) return;
  silence();
  main.replaceChildren(html("div", {}, content));
  document.title = `${title} · ${report.title}`;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#view=${name}` ? "page" : null;
  }
}

function search() {
  const isThere = asked().get("view") === "catalogue";
  const address = isThere ? asked() : new URLSearchParams({ view: "catalogue" });
  address.set("q", searchBox.value);
  history[isThere ? "replaceState" : "pushState"](null, "", `#${address}`);
  return show();
}

addEventListener("hashchange", async ({ oldURL }) => {
  scrolled.set(oldURL, scrollY);
  searchBox.value = asked().get("q") ?? "";
  await show();
  main.focus({ preventScroll: true });
  scrollTo(0, asked().has("piece") ? 0 : scrolled.get(location.href) ?? 0);
});
searchBox.addEventListener("input", search);
searchBox.form.addEventListener("submit", async (event) => {
  event.preventDefault();
  await search();
  main.querySelector("td a")?.focus();
});
document.querySelector("nav").append(
  ...[...views].map(([name, [heading]]) => html("a", { href: `#view=${name}` }, heading)),
);
document.body.classList.toggle("alone", Boolean(report.alone));
if (searchBox.value) search(); // typed while the page was loading
else {
  searchBox.value = asked().get("q") ?? "";
  show();
}
