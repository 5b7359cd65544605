// The report's data: JSON, deflated and in base 64. Each parcel is unpacked when first needed.
import { html } from "./elements.js";

const opened = new Map();
const parsed = document.readyState !== "loading" ||
  new Promise((done) => document.addEventListener("DOMContentLoaded", done));

export function unpack(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

// A large report keeps parcels in a folder, as scripts, which alone a page may read from disk.
function fromFolder(src) {
  return new Promise((resolve, reject) => {
    const script = html("script", {
      src,
      onload: () => resolve(script.dataset.parcel),
      onerror: () => reject(new Error("The folder that belongs beside this page is missing.")),
    });
    document.head.append(script);
  });
}

async function openParcel(name) {
  if (name !== "index") await parsed;
  const holder = document.getElementById(name);
  return unpack(holder.dataset.src ? await fromFolder(holder.dataset.src) : holder.textContent);
}

export function parcel(name) {
  if (!opened.has(name)) opened.set(name, openParcel(name));
  return opened.get(name);
}

export function records({ columns, data }) {
  return data.map((row) => Object.fromEntries(columns.map((name, at) => [name, row[at]])));
}

export const report = await parcel("index");
export const pieces = records(report.pieces);
export const byId = new Map(pieces.map((piece) => [piece.id, piece]));

export function titleOf(piece) {
  return piece.title || piece.id;
}

export function addressOf(piece) {
  return `#${new URLSearchParams({ piece: piece.id })}`;
}

export function linkTo(piece, text = titleOf(piece)) {
  return html(report.alone ? "b" : "a", { href: addressOf(piece), title: piece.id }, text);
}

// The groups of two or more pieces that share a value in a column.
export function groupsBy(column) {
  const groups = new Map();
  for (const piece of pieces) {
    if (piece[column] == null) continue;
    if (!groups.has(piece[column])) groups.set(piece[column], []);
    groups.get(piece[column]).push(piece);
  }
  return new Map([...groups].filter(([, members]) => members.length > 1));
}

// A piece's notation and sound, with what was found in it.
export async function viewOf(piece) {
  const [views, found] = await Promise.all(
    ["views", "found"].map((kind) => parcel(kind + piece.parcel)),
  );
  return { glyphs: views.glyphs, ...views.pieces[piece.place], ...found[piece.place] };
}
