// Quotes are painted with the CSS Custom Highlight API, which leaves the rendered text alone.
import { computed, effect, signal } from "@preact/signals";
import { Follower } from "../../ui/sight";
import { draftKey } from "../discussion/drafts";
import { placeOf } from "../discussion/places";
import type { Discussion } from "../discussion/state";
import type { Anchor } from "../types";
import { locator } from "./anchoring";
import { DrawnField, fieldElements, onRedraw, placeOfElement } from "./fields";
import type { Passage } from "./passage";

/** A thread, or a draft that will start one. */
type Quoting = Anchor & { id: string };

/** Where each quote that is on the page is drawn, by its thread's id or its draft's key. */
const ranges = signal(new Map<string, Range>());
/** The quote to keep in sight once it is drawn. */
const sought = signal<{ id: string; follower: Follower } | null>(null);

export function showQuote({ surface }: Discussion, thread: Quoting): void {
  surface.show(placeOf(thread));
  sought.value = { id: thread.id, follower: new Follower() };
}

function quotings({ annotations, drafts }: Discussion) {
  // Typing changes a draft but not its quote, and must not set off a search for every quote.
  const drafted = computed(() => {
    const starting = Object.entries(drafts.all.value).filter(([key]) => key.startsWith(draftKey.comment("")));
    return JSON.stringify(starting.map(([id, { anchor }]) => ({ id, ...anchor })));
  });
  return computed(() => {
    const all: Quoting[] = [...annotations.threads.value, ...JSON.parse(drafted.value)];
    return all.filter(({ anchor_ref }) => anchor_ref.quote);
  });
}

/** Keeps `ranges` true as text comes and goes. A field is searched again only when what it shows has changed. */
function track({ surface }: Discussion, all: Quoting[]): () => void {
  const byPlace = Map.groupBy(all, placeOf);
  const searched = new WeakMap<Element, { text: string; found: [string, Passage | undefined][] }>();
  function rangesIn(element: HTMLElement, here: Quoting[]): [string, Range][] {
    const field = new DrawnField(element);
    if (searched.get(element)?.text !== field.text) {
      const locate = locator(field, surface);
      searched.set(element, { text: field.text, found: here.map((each) => [each.id, locate(each)]) });
    }
    return (searched.get(element)?.found ?? []).flatMap(([id, at]) => (at ? [[id, field.rangeOf(at)]] : []));
  }
  return onRedraw(() => {
    const found = fieldElements().flatMap((element) => {
      const here = byPlace
        .get(placeOfElement(element))
        ?.filter((each) => each.anchor_ref.field === element.dataset.field);
      return here?.length ? rangesIn(element, here) : [];
    });
    ranges.value = new Map(found);
  });
}

function isUnder({ clientX: x, clientY: y, target }: MouseEvent, range: Range): boolean {
  const covers = (box: DOMRect) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom;
  return range.intersectsNode(target as Node) && [...range.getClientRects()].some(covers);
}

/** Marks every quote, and goes to a quote's thread when it is clicked. */
export function highlightQuotes(discussion: Discussion): void {
  const all = quotings(discussion);
  effect(() => {
    if (all.value.length) return track(discussion, all.value);
    ranges.value = new Map();
    return undefined;
  });
  effect(() => {
    const active = ranges.value.get(discussion.active.value ?? "");
    CSS.highlights.set("quote", new Highlight(...ranges.value.values()));
    CSS.highlights.set("active-quote", new Highlight(...(active ? [active] : [])));
  });
  effect(() => {
    const { id = "", follower } = sought.value ?? {};
    const range = ranges.value.get(id);
    if (range) requestAnimationFrame(() => follower?.show(range));
  });
  addEventListener("click", (event) => {
    if (!getSelection()?.isCollapsed || (event.target as Element).closest("a, button, dialog")) return;
    const clicked = [...ranges.value].find(([, range]) => isUnder(event, range));
    if (clicked) discussion.wanted.value = clicked[0];
  });
}
