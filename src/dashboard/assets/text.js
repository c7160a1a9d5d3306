// A cue's text as a row of characters that each keep their look, and how it lines up with what was said.

export const textOf = (cue) => cue.lines.map((line) => line.spans.map((span) => span.text).join("")).join("\n");

export function charactersOf(cue) {
  const ofSpan = ({ text, ...look }) => text.split("").map((letter) => ({ letter, look }));
  const lines = cue.lines.map((line) => line.spans.flatMap(ofSpan));
  return lines.flatMap((line, index) => (index ? [{ letter: "\n", look: line[0]?.look }, ...line] : line));
}

export function linesOf(characters) {
  const lines = [{ spans: [] }];
  for (const { letter, look: { colour = "white", italic } = {} } of characters) {
    const { spans } = lines.at(-1);
    const last = spans.at(-1);
    if (letter === "\n") lines.push({ spans: [] });
    else if (last?.colour === colour && !last.italic === !italic) last.text += letter;
    else spans.push({ text: letter, colour, ...(italic && { italic }) });
  }
  return lines;
}

/** What is new in `text` takes the look of what it replaces or follows. */
export function retyped(cue, text) {
  const old = charactersOf(cue);
  const shared = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shared && old[head].letter === text[head]) head += 1;
  while (head + tail < shared && old.at(-1 - tail).letter === text.at(-1 - tail)) tail += 1;
  const look = old[head + tail < old.length ? head : head - 1]?.look ?? old[0]?.look;
  const typed = text.slice(head, text.length - tail).split("").map((letter) => ({ letter, look }));
  return [...old.slice(0, head), ...typed, ...old.slice(old.length - tail)];
}

/** One line if the text fits, or else two of like length, by preference after punctuation. A dialogue keeps its lines. */
export function wrapped(characters, width) {
  const text = characters.map(({ letter }) => letter).join("");
  if (/\n[-–—]/.test(text)) return characters;
  const cost = (at) => {
    const longest = Math.max(at, text.length - at - 1);
    return longest - (longest <= width && /[.,;:!?…]/.test(text[at - 1]) ? width : 0);
  };
  const spaces = text.length > width ? [...text.matchAll(/[ \n]/g)].map((space) => space.index) : [];
  const [best] = spaces.sort((a, b) => cost(a) - cost(b));
  return characters.map(({ letter, look }, at) => ({ letter: at === best ? "\n" : letter.replace("\n", " "), look }));
}

export const bare = (word) => word.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** The indices of the Transcript words that a cue stands for. */
export function saidIn(cue, words) {
  const [first, last] = cue.words ?? [0, -1];
  return Array.from({ length: Math.min(last, words.length - 1) - first + 1 }, (_, offset) => first + offset);
}

/** The cue's words, each with its place in the text and, where it is still as it was said, its Transcript word. */
export function shownWords(cue, words) {
  let kept = saidIn(cue, words).filter((index) => !cue.dropped?.includes(index));
  return [...textOf(cue).matchAll(/[^ \n]+/g)].map(({ 0: text, index: from }) => {
    const found = kept.slice(0, 4).findIndex((index) => bare(words[index].text) === bare(text));
    const said = kept[found];
    kept = kept.slice(found + 1);
    return { from, to: from + text.length, text, said };
  });
}

/** The runs of words that condensing dropped. */
export function droppedRuns(cue, words) {
  const runs = [];
  for (const index of cue.dropped ?? []) {
    if (!words[index]) continue;
    if (runs.at(-1)?.at(-1) === index - 1) runs.at(-1).push(index);
    else runs.push([index]);
  }
  return runs;
}
