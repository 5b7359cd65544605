// Notation. A piece is engraved as one long line, which is cut here at the bar lines that fit.
import { html, svg } from "./elements.js";

const PIXELS = 0.04; // for each of the engraver's units; a staff is 720 high
const CLEF_WIDTH = 780, ACCIDENTAL_WIDTH = 185, MARGIN = 120;
const SPANNING = ".tie, .slur, .hairpin, .ending";

function parseDrawing(text) {
  const whole = `<svg xmlns="http://www.w3.org/2000/svg">${text}</svg>`;
  return document.adoptNode(
    new DOMParser().parseFromString(whole, "image/svg+xml").documentElement,
  );
}

function numbersIn(element, attribute) {
  return element.getAttribute(attribute).match(/-?\d+(\.\d+)?/g).map(Number);
}

function reach(element) {
  const points = [...element.querySelectorAll("path, polyline")].flatMap((shape) =>
    numbersIn(shape, shape.hasAttribute("d") ? "d" : "points").filter((_, at) => at % 2 === 0)
  );
  return { element, left: Math.min(...points), right: Math.max(...points) };
}

function movedTo(x, glyphs) {
  if (!glyphs.length) return null;
  const transform = `translate(${x - numbersIn(glyphs[0], "transform")[0]})`;
  return svg("g", { transform }, glyphs.map((glyph) => glyph.cloneNode()));
}

// Each bar's extent, and the clefs and key signatures in force as it begins.
function barsOf(drawing) {
  let signs = [];
  return [...drawing.querySelectorAll(".measure")].map((element) => {
    const staves = [...element.querySelectorAll(".staff")], before = signs;
    const [left, , right] = numbersIn(staves[0].querySelector("path"), "d");
    signs = staves.map((staff, at) => {
      const clef = [...staff.querySelectorAll(".clef use")].slice(-1);
      const key = staff.querySelector(".keySig")?.querySelectorAll("use:not([href='#E261'])");
      return {
        clef: clef.length ? clef : before[at]?.clef ?? [],
        key: key ? [...key] : before[at]?.key ?? [],
      };
    });
    const rules = staves.flatMap((staff) => [...staff.querySelectorAll(":scope > path")]);
    const hasKey = staves[0].querySelector(".keySig use");
    const carried = before.map(({ clef, key }) => ({ clef, key: hasKey ? [] : key }));
    const accidentals = Math.max(0, ...carried.map((staff) => staff.key.length));
    const start = before.length ? left - CLEF_WIDTH - ACCIDENTAL_WIDTH * accidentals - MARGIN : 0;
    return { element, left, right, start, rules, carried };
  });
}

function opening({ element, left, start, rules, carried }) {
  const heights = rules.map((rule) => numbersIn(rule, "d")[1]);
  const staves = heights.map((y) => `M${start} ${y}H${left}`).join("");
  return [
    svg("path", { d: `${staves}M${start} ${heights[0]}V${heights.at(-1)}`, "stroke-width": 13 }),
    carried.map(({ clef }) => movedTo(start + MARGIN, clef)),
    carried.map(({ key }) => movedTo(start + CLEF_WIDTH, key)),
    svg(
      "text",
      { class: "number", x: start, y: heights[0] - 300 },
      element.dataset.n,
    ),
  ];
}

// As few lines as will fit, and of about one length.
function linesOf(bars, room) {
  function filled(width) {
    const lines = [];
    for (const bar of bars) {
      if (lines.length && bar.right - lines.at(-1)[0].start <= width) lines.at(-1).push(bar);
      else lines.push([bar]);
    }
    return lines;
  }
  const fewest = filled(room).length;
  while (room > 4000 && filled(0.97 * room).length === fewest) room *= 0.97;
  return filled(room);
}

export class Score {
  constructor(view) {
    const defs = document.querySelector(".glyphs defs");
    for (const [id, shape] of Object.entries(view.glyphs)) {
      if (!document.getElementById(id)) {
        defs.append(parseDrawing(`<g id="${id}">${shape}</g>`).firstChild);
      }
    }
    let x = 0;
    const drawing = parseDrawing(
      view.drawing.replace(/<>(-?\d+)/g, (_, step) => x += Number(step)),
    );
    this.top = -view.top;
    this.height = view.height;
    this.heads = new Map(); // for each row of the piece's notes, the heads that show it
    this.firstRows = new Map();
    let row = 0;
    drawing.querySelectorAll(".note").forEach((head, at) => {
      const [step, ...repeats] = view.heads[at];
      this.firstRows.set(head, row += step);
      for (const later of [0, ...repeats]) {
        this.heads.set(row + later, [...this.headsOf(row + later), head]);
      }
    });
    this.bars = barsOf(drawing);
    this.spans = [...drawing.querySelectorAll(SPANNING)].map(reach);
    for (const { element } of [...this.spans, ...this.bars]) element.remove();
    this.names = drawing.querySelector(".system");
    this.element = html("div", { class: "score", role: "img", "aria-label": "Notation" });
    new ResizeObserver(() => this.layOut()).observe(this.element);
  }

  headsOf(row) {
    return this.heads.get(row) ?? [];
  }

  barOf(row) {
    return this.headsOf(row)[0]?.closest(".measure").dataset.n;
  }

  // `colours` has pairs of a row and its colour.
  paint(colours) {
    for (const head of this.firstRows.keys()) head.style.color = "";
    for (const [row, colour] of colours) {
      for (const head of this.headsOf(row)) head.style.color ||= colour;
    }
  }

  line(bars) {
    const { start, left } = bars[0], { right } = bars.at(-1), { top, height } = this;
    const width = right - start + 2 * MARGIN;
    const spans = this.spans.filter((span) =>
      span.right > left + MARGIN && span.left < right - MARGIN
    );
    const frame = { x: left - 20, y: top, width: right - left + 20, height };
    const picture = svg(
      "svg",
      {
        viewBox: `${start - 20} ${top} ${width} ${height}`,
        width: width * PIXELS,
        height: height * PIXELS,
      },
      start ? opening(bars[0]) : this.names,
      bars.map((bar) => bar.element),
      svg(
        "svg",
        { ...frame, viewBox: `${frame.x} ${top} ${frame.width} ${height}` },
        spans.map((span) => span.element.cloneNode(true)),
      ),
    );
    return html("div", { style: `contain-intrinsic-height:auto ${height * PIXELS}px` }, picture);
  }

  layOut() {
    const width = this.element.clientWidth;
    if (!width || width === this.width) return;
    this.width = width;
    const lines = linesOf(this.bars, width / PIXELS - 2 * MARGIN);
    this.element.replaceChildren(...lines.map((bars) => this.line(bars)));
  }
}
