import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { clamp } from "../../lib/format";
import { Icon } from "../../ui/icon";
import type { Discussion } from "../discussion/state";
import { Glyph } from "../glyph";
import { anchorOf } from "./anchoring";
import { DrawnField } from "./fields";

const SIZE = { halfWidth: 104, height: 44 };

/** The reader's selection, if it is of the page's content. */
function selectedRange(): Range | undefined {
  const selection = getSelection();
  if (!selection?.rangeCount || !selection.toString().trim()) return undefined;
  const range = selection.getRangeAt(0);
  const start = elementAt(range);
  return !range.collapsed && start?.closest("main") && !start.closest("dialog, form") ? range : undefined;
}

const elementAt = ({ startContainer: node }: Range) => (node instanceof Element ? node : node.parentElement);
const fieldAt = (range: Range | undefined) => range && elementAt(range)?.closest<HTMLElement>("[data-field]");

/** Starts a comment on the selected text. False if nothing that can be quoted is selected. */
export function commentOnSelection(discussion: Discussion): boolean {
  const range = selectedRange();
  const element = fieldAt(range);
  if (!range || !element) return false;
  const field = new DrawnField(element);
  const passage = field.passageOf(range);
  if (!passage || !field.text.slice(passage.start, passage.end).trim()) return false;
  getSelection()?.removeAllRanges();
  discussion.comment(field.place, anchorOf(field, passage, discussion.surface));
  return true;
}

/** The selection and where it is on screen, once the reader has let go of it. */
function useSelection() {
  const selected = useSignal<{ range: Range; box: DOMRect } | undefined>(undefined);
  useLayoutEffect(() => {
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true, passive: true };
    let dragging = false;
    const update = ({ type, target }: Event) => {
      if (type.startsWith("mouse")) dragging = type === "mousedown" && !(target as Element).closest(".selection-bar");
      const range = dragging ? undefined : selectedRange();
      selected.value = range && { range, box: range.getBoundingClientRect() };
    };
    for (const type of ["selectionchange", "mousedown", "mouseup", "scroll"]) {
      document.addEventListener(type, update, options);
    }
    update(new Event("selectionchange")); // text may have been selected before this code arrived
    return () => listening.abort();
  }, []);
  return selected.value;
}

/** Floats under selected text, clear of the menu that a phone puts above it. */
export function SelectionBar({ discussion }: { discussion: Discussion }) {
  const { artifact, overlay, takesQuotes } = discussion;
  const selected = useSelection();
  const quotable = takesQuotes.value && fieldAt(selected?.range);
  const redactable = artifact.value?.is_owner;
  if (!selected || !(quotable || redactable) || overlay.value) return null;
  const { left, width, top, bottom } = selected.box;
  if (bottom < 0 || top > innerHeight) return null;
  const style = {
    left: `${clamp(left + width / 2, SIZE.halfWidth, innerWidth - SIZE.halfWidth)}px`,
    top: `${Math.min(bottom + 8, innerHeight - SIZE.height)}px`,
  };
  return (
    <div
      class="selection-bar"
      role="toolbar"
      aria-label="Selected text"
      style={style}
      // A press would otherwise clear the selection before the click.
      onMouseDown={(event) => event.preventDefault()}
    >
      {quotable && (
        <button type="button" class="button quiet" onClick={() => commentOnSelection(discussion)}>
          <Icon name="comment" />
          Comment
        </button>
      )}
      {redactable && (
        <button
          type="button"
          class="button quiet"
          onClick={() => (overlay.value = { kind: "redact", text: String(getSelection()).trim() })}
        >
          <Glyph name="redact" />
          Redact
        </button>
      )}
    </div>
  );
}
