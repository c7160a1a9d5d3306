// Cues for sounds and for music: their colours in the French subtitling charter, and the stock wordings that the editor
// suggests for them.

import { draft, limits } from "./draft.js";
import { textOf } from "./text.js";

const COLOURS = { sound: "red", music: "magenta" };

/** The usual wordings for each language of subtitles, the most usual first. The last wording for a sound fits any sound. */
const WORDINGS = {
  fr: {
    sound: [
      "Rires", "Applaudissements", "Sonnerie de téléphone", "On frappe à la porte.", "Brouhaha", "Cris", "Propos inaudibles",
      "Coup de feu", "Sirène", "Explosion", "Acclamations", "Huées", "Pleurs", "Soupir", "Bruits de pas", "Une porte claque.",
      "Klaxon", "Bruit de moteur", "Aboiements", "Chants d’oiseaux", "Tonnerre", "Coup de sifflet", "Bris de verre", "Bruit",
    ],
    music: [
      "Musique", "Générique", "Musique douce", "Musique rythmée", "Musique inquiétante", "Musique triste", "Musique joyeuse",
      "Musique classique", "Jingle", "Chanson", "Fanfare", "La musique s’arrête.",
    ],
  },
  en: {
    sound: [
      "Laughter", "Applause", "Phone rings", "Knock at the door", "Chatter", "Shouting", "Inaudible", "Gunshot", "Siren",
      "Explosion", "Cheering", "Booing", "Crying", "Sigh", "Footsteps", "Door slams", "Car horn", "Engine runs", "Dog barks",
      "Birdsong", "Thunder", "Whistle", "Glass breaks", "Noise",
    ],
    music: [
      "Music", "Theme music", "Soft music", "Upbeat music", "Tense music", "Sad music", "Cheerful music", "Classical music",
      "Jingle", "Song", "Fanfare", "Music stops",
    ],
  },
};

/** The colour of the first text typed into an empty cue. */
export const firstLook = (cue) => ({ colour: (limits().colours && COLOURS[cue.kind]) || "white" });

/** The wordings for a kind of cue. Where the profile has no colours, brackets tell a sound from speech. */
export function wordings(kind) {
  const usual = WORDINGS[draft.base.subtitles.language.split("-")[0]]?.[kind] ?? [];
  return usual.map((text) => (!limits().colours ? `[${text}]` : kind === "music" ? `♪ ${text}` : text));
}

/** The wordings that contain what has been typed so far or, once the text is one of them, all the others. */
export function wordingsFor(cue) {
  const [text, all] = [textOf(cue), wordings(cue.kind)];
  if (all.includes(text)) return all.filter((wording) => wording !== text);
  return all.filter((wording) => wording.toLowerCase().includes(text.toLowerCase()));
}
