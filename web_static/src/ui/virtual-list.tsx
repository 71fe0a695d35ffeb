import type { ComponentChildren } from "preact";
import { useLayoutEffect, useReducer, useRef } from "preact/hooks";
import { clamp } from "../lib/format";
import type { Item, ListWindow, Range } from "./list-window";
import { BEFORE_SCROLL } from "./sight";

interface Props<T extends Item> {
  list: ListWindow<T>;
  items: T[];
  /** An item to keep in the document wherever the list is scrolled to. The one with the focus always is. */
  keep?: string;
  stickToEnd: boolean;
  class: string;
  role: "tree" | "region";
  label: string;
  tabIndex?: number;
  onKeyDown?(event: KeyboardEvent): void;
  children(item: T): ComponentChildren;
}

const GROWTH = 4;
const GROW_AFTER_MS = 10;

/** All that is in the viewport, and as much of what is drawn already as is still near it. */
function rangeToDraw<T extends Item>(list: ListWindow<T>, [from, to]: Range): Range {
  const [[first, end], [least, most]] = [list.range(false), list.range(true)];
  return to < first || from > end ? [first, end] : [clamp(from, least, first), clamp(to, end, most)];
}

const idOf = (wrapper: Element | null | undefined) => (wrapper as HTMLElement | null)?.dataset.item;

export function VirtualList<T extends Item>({ list, items, keep, stickToEnd, children, label, ...rest }: Props<T>) {
  const content = useRef<HTMLDivElement>(null);
  const drawn = useRef<Range>([0, 0]);
  const growing = useRef(0);
  const [, redraw] = useReducer<number, void>((version) => version + 1, 0);
  list.redraw = redraw;
  list.stickToEnd = stickToEnd;
  list.noticeScroll();
  list.setItems(items);

  drawn.current = rangeToDraw(list, drawn.current);
  const [first, end] = drawn.current;

  /** Fills the viewport at once, and its margins a few items at a time, so that no one task is long. */
  function redrawIfMoved(): void {
    const covers = ([from, to]: Range) => drawn.current[0] <= from && drawn.current[1] >= to;
    clearTimeout(growing.current);
    if (!covers(list.range(false))) redraw();
    else if (!covers(list.range(true))) {
      growing.current = setTimeout(() => {
        drawn.current = [drawn.current[0] - GROWTH, drawn.current[1] + GROWTH];
        redraw();
      }, GROW_AFTER_MS);
    }
  }

  const wrappers = () => [...(content.current?.children ?? [])];
  const settle = () => list.settle(wrappers().map((each) => [idOf(each) ?? "", each.getBoundingClientRect().height]));

  useLayoutEffect(() => {
    const element = content.current?.parentElement as HTMLElement;
    list.element = element;
    const measure = () => {
      list.noticeScroll();
      settle();
      requestAnimationFrame(redrawIfMoved);
    };
    element.addEventListener(BEFORE_SCROLL, measure);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    observer.observe(content.current as HTMLElement);
    return () => {
      observer.disconnect();
      clearTimeout(growing.current);
    };
  }, [list]);

  useLayoutEffect(() => {
    settle();
    const target = wrappers().find((each) => idOf(each) === list.wantsFocus)?.firstElementChild;
    list.wantsFocus = null;
    (target as HTMLElement | undefined)?.focus({ preventScroll: true });
    redrawIfMoved();
  });

  // A dialog opened from an item gives the focus back to it, so the last item to have had it stays too.
  const focused = useRef<string | undefined>(undefined);
  const indexes = new Set([keep, focused.current].flatMap((id) => list.indexOf(id) ?? []));
  for (let index = first; index < end; index++) indexes.add(index);

  return (
    // biome-ignore lint/a11y/useAriaPropsSupportedByRole: both roles that a caller can give take a label.
    <div
      {...rest}
      class={`virtual-list ${rest.class}`}
      aria-label={label}
      onScroll={() => {
        list.noticeScroll();
        redrawIfMoved();
      }}
      onFocusIn={(event) => (focused.current = idOf((event.target as Element).closest("[data-item]")))}
    >
      <div
        ref={content}
        style={{
          paddingTop: `${list.offset(first)}px`,
          paddingBottom: `${list.offset(items.length) - list.offset(end)}px`,
        }}
      >
        {[...indexes]
          .sort((a, b) => a - b)
          .map((index) => {
            const item = items[index] as T;
            const far = index < first || index >= end;
            return (
              <div
                key={item.id}
                data-item={item.id}
                style={far ? { position: "absolute", top: `${list.offset(index)}px` } : {}}
              >
                {children(item)}
              </div>
            );
          })}
      </div>
    </div>
  );
}
