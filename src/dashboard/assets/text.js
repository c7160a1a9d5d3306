// Reads and edits a cue's text without losing its styling. The cue's lines of spans are flattened to an array of
// characters, each with a "look" (a colour, and italics), and rebuilt afterwards. No function changes a cue in place.

/** The dash that opens a speaker's turn, with any space after it. */
export const DASH = /^[-–—][ \u00a0]?/;
export const lineText = (line) => line.spans.map((span) => span.text).join("");
export const textOf = (cue) => cue.lines.map(lineText).join("\n");
export const spansOf = (cue) => cue.lines.flatMap((line) => line.spans);
/** The words of a text, each with the offsets at which it starts and ends. */
export const wordsOf = (text) => [...text.matchAll(/[^ \n]+/g)].map(({ 0: word, index }) => ({ from: index, to: index + word.length, text: word }));

export function charactersOf(cue) {
  const characters = [];
  cue.lines.forEach(({ spans }, index) => {
    if (index) characters.push({ letter: "\n", look: spans[0] ?? characters.at(-1)?.look });
    for (const look of spans) for (const letter of look.text.split("")) characters.push({ letter, look });
  });
  return characters;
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

/**
 * Builds a cue's two lists of condensing edits by calling `change` with the name of each: `edits` (those made) and
 * `offers` (further ones that could be made). A list that ends up empty is left out.
 */
export function mapEdits(change) {
  const list = (name) => (change(name).length ? change(name) : undefined);
  return { edits: list("edits"), offers: list("offers") };
}

/**
 * The cue with `text` in place of its characters from `from` to `to`. The new text takes the look of what it replaces
 * or follows, or else `firstLook`. The offsets of the cue's edits move with their words.
 */
export function spliced(cue, from, to, text, firstLook) {
  const characters = charactersOf(cue);
  const look = characters[to > from ? from : from - 1]?.look ?? characters[0]?.look ?? firstLook;
  const all = [...characters.slice(0, from), ...text.split("").map((letter) => ({ letter, look })), ...characters.slice(to)];
  const moved = (edit) => (edit.at >= to ? { ...edit, at: edit.at + text.length - (to - from) } : edit);
  return { ...cue, lines: linesOf(all), ...mapEdits((name) => cue[name]?.map(moved) ?? []) };
}

/** The cue with the text `text`. What the two texts share at their start and at their end keeps its look. */
export function retyped(cue, text, firstLook) {
  const old = textOf(cue);
  const shared = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < shared && old[head] === text[head]) head += 1;
  while (head + tail < shared && old.at(-1 - tail) === text.at(-1 - tail)) tail += 1;
  return spliced(cue, head, old.length - tail, text.slice(head, text.length - tail), firstLook);
}

/** The cue with `change` applied to the look of each character that `isChosen`. */
export function restyled(cue, change, isChosen = () => true) {
  const restyle = ({ letter, look }, at) => ({ letter, look: isChosen(at, look) ? { ...look, ...change } : look });
  return { ...cue, lines: linesOf(charactersOf(cue).map(restyle)) };
}

/** The cue on one line if it fits, or else on two of like length, by preference after punctuation. A dialogue keeps its lines. */
export function wrapped(cue, width) {
  const text = textOf(cue);
  if (/\n[-–—]/.test(text)) return cue;
  const cost = (at) => {
    const longest = Math.max(at, text.length - at - 1);
    return longest - (longest <= width && /[.,;:!?…]/.test(text[at - 1]) ? width : 0);
  };
  const spaces = text.length > width ? [...text.matchAll(/[ \n]/g)].map((space) => space.index) : [];
  const [best] = spaces.sort((a, b) => cost(a) - cost(b));
  const rebroken = ({ letter, look }, at) => ({ letter: at === best ? "\n" : letter === "\n" ? " " : letter, look });
  return { ...cue, lines: linesOf(charactersOf(cue).map(rebroken)) };
}

/** The cue as it is if its lines fit, or else wrapped again. */
export const fitted = (cue, width) => (cue.lines.every((line) => lineText(line).length <= width) ? cue : wrapped(cue, width));

/** For each item of `a`, the index of the matching item of `b` along a longest common subsequence, or undefined. */
export function partners(a, b, isSame = (left, right) => left === right) {
  const common = Array.from({ length: a.length + 1 }, () => new Uint32Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i -= 1) {
    for (let j = b.length - 1; j >= 0; j -= 1) {
      common[i][j] = isSame(a[i], b[j]) ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const found = a.map(() => undefined);
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (isSame(a[i], b[j])) found[i++] = j++;
    else if (common[i + 1][j] >= common[i][j + 1]) i += 1;
    else j += 1;
  }
  return found;
}
