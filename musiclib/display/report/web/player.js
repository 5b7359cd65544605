// A score with its sound. The notes light up as they play, and a click plays from that note.
import { linkTo, viewOf } from "./data.js";
import { button, counted, html, legendKey } from "./elements.js";
import { Score } from "./score.js";
import { notesOf, play, silence } from "./sound.js";

export class Player {
  constructor(view, ...heading) {
    this.notes = notesOf(view.sound);
    this.score = view.drawing && new Score(view);
    this.lit = [];
    this.button = button("▶ Play", () => this.isPlaying ? silence() : this.play(this.notes));
    const seconds = Math.round(this.notes.reduce((end, n) => Math.max(end, n.start + n.length), 0));
    const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    const pace = view.tempo ? `♩ = ${view.tempo}` : "the file gives no tempo";
    this.element = html(
      "div",
      { class: "player" },
      html(
        "div",
        { class: "row" },
        this.button,
        heading,
        html("span", { class: "quiet" }, `${time}; ${pace}`),
      ),
      view.first &&
        html(
          "p",
          { class: "quiet" },
          `Only the first ${counted(view.first, "note")} are engraved.`,
        ),
      this.score?.element ?? html("p", {}, `This piece could not be engraved: ${view.cause}.`),
    );
    this.score?.element.addEventListener("click", ({ target }) => {
      const row = this.score.firstRows.get(target.closest(".note"));
      if (row !== undefined) this.playRows([row], Infinity);
    });
  }

  play(notes) {
    play(notes, (sounding) => {
      this.isPlaying = Boolean(sounding);
      this.button.textContent = sounding ? "■ Stop" : "▶ Play";
      for (const head of this.lit) head.classList.remove("sounding");
      this.lit = (sounding ?? []).flatMap((note) => this.score?.headsOf(note.row) ?? []);
      for (const head of this.lit) head.classList.add("sounding");
    });
  }

  // Play all that starts between the first and the last of these rows, and `more` seconds.
  playRows(rows, more = 0) {
    const wanted = new Set(rows), own = this.notes.filter((note) => wanted.has(note.row));
    this.play(
      this.notes.filter(({ start }) => start >= own[0].start && start <= own.at(-1).start + more),
    );
  }
}

export async function titledPlayer(piece, ...remarks) {
  return new Player(await viewOf(piece), linkTo(piece), remarks).element;
}

// A figure of a notebook: `marks` has a name, a colour and rows for each set of notes.
export function markedPlayer(view, heading, marks) {
  const keys = new Map(marks.filter(({ name }) => name).map(({ name, colour }) => [name, colour]));
  const player = new Player(view, heading, [...keys].map((key) => legendKey(...key)));
  player.score?.paint(marks.flatMap(({ rows, colour }) => rows.map((row) => [row, colour])));
  return player.element;
}
