// Keeps the keyboard where the reviewer left it. Letters are text in a field and commands elsewhere, so focus that
// slipped out of the text box would turn typing into deletions and merges.

import { onChange } from "./draft.js";
import { $ } from "./page.js";

export const isField = (element) => element.matches("textarea, select, input:not([type=range])");
/** Whether the reviewer was last in a field, rather than in the list. */
let wasTyping = false;

function recover() {
  const { activeElement } = document;
  const isLost = activeElement === document.body || activeElement.matches(":disabled") || !activeElement.checkVisibility();
  if (isLost && !document.querySelector("dialog[open]")) $(wasTyping && !$("text").disabled ? "text" : "cues").focus({ preventScroll: true });
}

/** Call this after the views are set up, so that it sees what each redraw has disabled or removed. */
export function guardFocus() {
  addEventListener("focusin", ({ target }) => {
    if (target === $("cues")) wasTyping = false;
    else if ($("cue").contains(target) && isField(target)) wasTyping = true;
  });
  // A click on a button, on the picture or on the timeline acts without taking the focus.
  $("review").addEventListener("mousedown", (event) => {
    if (event.target.closest("button, summary, canvas, .stage") && !event.target.closest("dialog")) event.preventDefault();
  });
  // Ctrl+C must still copy text that was selected outside the fields.
  addEventListener("keydown", ({ ctrlKey, metaKey }) => ctrlKey || metaKey || recover(), { capture: true });
  onChange(() => document.hasFocus() && getSelection().isCollapsed && recover());
}
