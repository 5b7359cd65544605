// The map of the collection. Each point opens its piece, and the arrow keys move among them.
import { addressOf, byId, report, titleOf } from "./data.js";
import { html, legendKey, svg } from "./elements.js";

const WIDTH = 700, HEIGHT = 520, EDGE = 14, OTHERS = "#999";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function spread(values, size) {
  const low = Math.min(...values), span = Math.max(...values) - low || 1;
  return values.map((value) => EDGE + (size - 2 * EDGE) * (value - low) / span);
}

export function mapOf(rows) {
  const xs = spread(rows.map((row) => row.x), WIDTH), ys = spread(rows.map((row) => row.y), HEIGHT);
  const colours = new Map(report.classColours), used = new Set();
  const caption = html(
    "p",
    { role: "status" },
    "Point at a dot to see its title, and click to open it.",
  );
  const points = rows.map((row, at) => {
    const piece = byId.get(row.id),
      name = titleOf(piece) + (piece.label ? ` (${piece.label})` : "");
    const tell = () => caption.textContent = name;
    used.add(piece.label);
    const dot = svg("circle", {
      cx: xs[at],
      cy: ys[at],
      r: 5,
      opacity: 0.8,
      fill: colours.get(piece.label) ?? OTHERS,
    });
    const link = {
      href: addressOf(piece),
      tabindex: at ? -1 : 0,
      onpointerenter: tell,
      onfocus: tell,
    };
    return svg("a", link, svg("title", {}, name), dot);
  });
  function onkeydown(event) {
    if (!ARROWS[event.key]) return;
    const [right, down] = ARROWS[event.key], from = points.indexOf(event.target);
    const costs = points.map((_, at) => {
      const dx = xs[at] - xs[from], dy = ys[at] - ys[from], ahead = dx * right + dy * down;
      return ahead > 0 ? ahead + 2 * Math.abs(dx * down + dy * right) : Infinity;
    });
    if (Math.min(...costs) < Infinity) points[costs.indexOf(Math.min(...costs))].focus();
    event.preventDefault();
  }
  const keys = [...colours].filter(([label]) => used.has(label)).map((key) => legendKey(...key));
  if (keys.length && keys.length < used.size) keys.push(legendKey("other", OTHERS));
  const picture = svg("svg", {
    class: "map",
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    "aria-label": "Map",
  }, points);
  return html("div", { onkeydown }, html("div", { class: "row" }, keys), picture, caption);
}
