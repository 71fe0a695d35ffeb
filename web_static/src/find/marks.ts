// Hits are painted with the CSS Custom Highlight API, which leaves the rendered text and any selection in it alone.
import type { Match } from "../run/types";
import { Follower } from "../ui/sight";
import { literal } from "./literal";

const MOST_PER_FIELD = 500;

/** The hits in an element's text, including those that run across its children. */
function rangesIn(field: Element, query: string): Range[] {
  const pieces: { node: Node; start: number }[] = [];
  let text = "";
  const walker = document.createTreeWalker(field, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    pieces.push({ node, start: text.length });
    text += node.nodeValue;
  }
  return [...text.matchAll(literal(query))].slice(0, MOST_PER_FIELD).flatMap(({ index, 0: { length } }) => {
    const first = pieces.findLast(({ start }) => start <= index);
    const last = pieces.findLast(({ start }) => start < index + length);
    if (!first || !last) return [];
    const range = new Range();
    range.setStart(first.node, index - first.start);
    range.setEnd(last.node, index + length - last.start);
    return [range];
  });
}

function isFieldOf(field: HTMLElement, match: Match | undefined): boolean {
  return (
    field.dataset.field === match?.field && field.closest<HTMLElement>("[data-item]")?.dataset.item === match?.span_id
  );
}

/** Marks `query` in the stream as events come and go, until the returned function is called. */
export function markHits(stream: Element, query: string, current: Match | undefined): () => void {
  let frame = 0;
  const follower = new Follower();
  const paint = () => {
    const fields = [...stream.querySelectorAll<HTMLElement>("[data-field]")];
    const ranges = fields.map((field) => rangesIn(field, query));
    const chosen = ranges[fields.findIndex((field) => isFieldOf(field, current))]?.[0];
    CSS.highlights.set("hit", new Highlight(...ranges.flat().filter((range) => range !== chosen)));
    CSS.highlights.set("current-hit", new Highlight(...(chosen ? [chosen] : [])));
    if (chosen) follower.show(chosen);
  };
  const schedule = () => {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(paint);
  };
  const observer = new MutationObserver(schedule);
  observer.observe(stream, { childList: true, subtree: true, characterData: true });
  schedule();
  return () => {
    follower.stop();
    observer.disconnect();
    cancelAnimationFrame(frame);
    CSS.highlights.delete("hit");
    CSS.highlights.delete("current-hit");
  };
}
