// Sound, made from the notes as it is needed. One thing plays at a time.
import { report } from "./data.js";

const AHEAD = 1.2, RELEASE = 0.03; // seconds
let context, stopPlaying;

export function notesOf({ steps, lengths, pitches, gains, timbres }) {
  let start = 0;
  return steps.map((step, row) => ({
    row,
    start: (start += step) / 1000,
    length: lengths[row] / 1000,
    pitch: pitches[row],
    gain: gains[row] / 100,
    timbre: timbres[row],
  })).sort((a, b) => a.start - b.start);
}

function strike({ pitch, gain, length, timbre }, time, waves, output) {
  const { attack, decay } = report.timbres[timbre];
  const frequency = 440 * 2 ** ((pitch - 69) / 12), end = time + Math.max(length - RELEASE, attack);
  const tone = new OscillatorNode(context, { periodicWave: waves[timbre], frequency });
  const loudness = new GainNode(context, { gain: 0 });
  loudness.gain.setTargetAtTime(0.4 * gain, time, attack / 3);
  if (decay) loudness.gain.setTargetAtTime(0, time + attack, 1 / decay);
  loudness.gain.setTargetAtTime(0, end, RELEASE / 3);
  tone.connect(loudness).connect(output);
  tone.start(time);
  tone.stop(end + 2 * RELEASE);
}

export function silence() {
  stopPlaying?.();
}

// `show` is told the notes that sound, again and again; and nothing at the end.
export function play(notes, show) {
  silence();
  context ??= new AudioContext();
  const waves = report.timbres.map(({ partials }) =>
    new PeriodicWave(context, { imag: [0, ...partials] })
  );
  const output = new DynamicsCompressorNode(context);
  output.connect(context.destination);
  const zero = context.currentTime + 0.1 - notes[0].start;
  let next = 0, pending = [];
  function tick() {
    const now = context.currentTime - zero;
    for (; next < notes.length && notes[next].start < now + AHEAD; next++) {
      strike(notes[next], zero + notes[next].start, waves, output);
      pending.push(notes[next]);
    }
    pending = pending.filter((note) => note.start + note.length > now);
    if (pending.length || next < notes.length) show(pending.filter((note) => note.start <= now));
    else silence();
  }
  const timer = setInterval(tick, 40);
  stopPlaying = () => {
    stopPlaying = null;
    clearInterval(timer);
    output.disconnect();
    show();
  };
  tick();
}
