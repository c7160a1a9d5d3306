// Has the server check the draft (the cues being edited on the review page) after each change, and stores its report.
// The subtitling rules are applied only on the server, so the page has no copy of them.

import { draft, onChange, set, subtitles } from "./draft.js";
import { api, jobPath, notify, withdraw } from "./page.js";

/** The wait between a change and its check, so that quick changes share one request. */
const DELAY_MS = 120;
/** The wait instead of DELAY_MS after a check has failed. */
const RETRY_MS = 1500;
/** The cues that the report is about, or that the server refused to check. */
let asked;
let [queue, timer, failure] = [Promise.resolve(), 0, null];

async function ask() {
  const { cues } = draft;
  if (cues === asked) return;
  try {
    const report = await api(`${jobPath}/check`, { method: "POST", body: subtitles() });
    // A doubtful stretch inside a cue that is already flagged is left out, so that the reviewer does not stop there
    // twice.
    const flagged = report.cues.filter((cue) => cue.flags.includes("doubtful"));
    const isInCue = ({ kind, start, end }) => kind === "doubtful" && flagged.some((cue) => cue.start < end && cue.end > start);
    const stretches = report.flags.map((event, index) => ({ ...event, id: `stretch ${index}` })).filter((event) => !isInCue(event));
    withdraw(failure);
    [asked, failure] = [cues, null];
    set({ report, reports: new Map(report.cues.map((cue) => [cue.id, cue])), stretches, checkFailed: false });
  } catch (error) {
    if (!draft.report) throw error;
    if (error.message !== failure?.message) notify(error);
    failure = error;
    if (!error.retryCanHelp) asked = cues;
    set({ checkFailed: true });
  }
}

/** Resolves once the server has been asked about the cues as they are now. One request runs at a time. */
export const check = () => (queue = queue.then(ask));

function checkSoon() {
  if (timer || draft.cues === asked) return;
  timer = setTimeout(async () => {
    await check();
    timer = 0;
    checkSoon();
  }, failure ? RETRY_MS : DELAY_MS);
}

export async function startChecking() {
  await check();
  onChange(checkSoon);
}
