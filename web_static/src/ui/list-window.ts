import { clamp } from "../lib/format";

const SLIVER_PX = 10;

export interface Item {
  id: string;
}

export type Range = [first: number, end: number];

export interface ListOptions<T> {
  /** The height to assume for an item that has not been drawn yet. */
  estimate(item: T): number;
  /** How far beyond each edge of the viewport to draw, in pixels. */
  overscan: number;
  /** Called when the reader scrolls, but not when the list moves itself. */
  onScroll?(): void;
}

/**
 * The geometry of a list that draws only what is near its viewport.
 *
 * Its place is an anchor (one item, and how far below the viewport's top it starts) rather than a scroll offset.
 * So nothing on screen moves when items above it arrive, load or turn out taller than was assumed.
 */
export class ListWindow<T extends Item> {
  element: HTMLElement | null = null;
  redraw = () => {};
  stickToEnd = false;
  /** The item to focus once it is drawn. */
  wantsFocus: string | null = null;

  #items: T[] = [];
  #indexes = new Map<string, number>();
  /** Where each item starts, then where the last one ends. */
  #offsets = new Float64Array(1);
  readonly #heights = new Map<string, number>();
  #anchor: { id: string; below: number } | null = null;
  #viewport = innerHeight / 2;
  #seenTop = 0;

  constructor(private readonly options: ListOptions<T>) {}

  offset = (index: number) => this.#offsets[index] ?? 0;
  indexOf = (id: string | null | undefined) => (id == null ? undefined : this.#indexes.get(id));

  get atEnd(): boolean {
    const { scrollHeight = 0, scrollTop = 0, clientHeight = 0 } = this.element ?? {};
    return scrollHeight - scrollTop - clientHeight < 4;
  }

  /** The items of which more than a sliver is in the viewport. */
  visibleItems(): T[] {
    const top = this.#top();
    return this.#items.slice(this.#indexAt(top + SLIVER_PX), this.#indexAt(top + this.#viewport - SLIVER_PX) + 1);
  }

  /** The items in the viewport, or with `overscan` those around it too, up to but not including the second index. */
  range(overscan: boolean): Range {
    const [top, margin] = [this.#top(), overscan ? this.options.overscan : 0];
    const last = this.#indexAt(top + this.#viewport + margin);
    return [this.#indexAt(top - margin), Math.min(last + 1, this.#items.length)];
  }

  setItems(items: T[]): void {
    if (items === this.#items) return;
    // An anchor near the end may not have been reachable. New items must not pull the list towards it.
    if (this.#anchor && this.#top() !== this.#anchoredTop()) this.#anchorAt(this.#top());
    const upToAnchor = this.#items.slice(0, (this.indexOf(this.#anchor?.id) ?? -1) + 1);
    this.#items = items;
    this.#indexes = new Map();
    for (let index = 0; index < items.length; index++) this.#indexes.set((items[index] as T).id, index);
    const survivor = upToAnchor.findLast(({ id }) => this.#indexes.has(id));
    if (survivor?.id !== this.#anchor?.id) this.#anchor = survivor ? { id: survivor.id, below: 0 } : null;
    this.#layOut();
  }

  /** Scrolls an item to `below` pixels from the top. */
  scrollTo(id: string, below: number, focus = false): void {
    this.noticeScroll();
    this.#anchor = { id, below };
    if (focus) this.wantsFocus = id;
    this.redraw();
  }

  /** Scrolls no further than it takes to show an item, with `margin` pixels around it. */
  show(id: string, margin: number, focus = false): void {
    const index = this.indexOf(id);
    if (index === undefined) return;
    const lowest = this.#viewport - (this.offset(index + 1) - this.offset(index)) - margin;
    this.scrollTo(id, clamp(this.offset(index) - this.#top(), margin, lowest), focus);
  }

  /** Keeps an item where it is now, whatever grows or shrinks around it. */
  hold(id: string): void {
    this.noticeScroll();
    const index = this.indexOf(id);
    if (index !== undefined) this.#anchor = { id, below: this.offset(index) - this.#top() };
  }

  /** Takes a scroll offset that the list did not set itself as the reader's wish. */
  noticeScroll(): void {
    const top = this.element?.scrollTop ?? 0;
    if (top === this.#seenTop) return;
    const onlyShrank = top < this.#seenTop && this.atEnd;
    this.#seenTop = top;
    if (onlyShrank) return;
    this.stickToEnd &&= this.atEnd;
    this.#anchorAt(top);
    this.options.onScroll?.();
  }

  /** Records the heights of the drawn items, and scrolls so that the anchor is in its place. */
  settle(drawn: Iterable<[id: string, height: number]>): void {
    const element = this.element;
    if (!element?.clientHeight) return;
    this.#viewport = element.clientHeight;
    let moved = false;
    for (const [id, height] of drawn) {
      const index = this.indexOf(id) ?? 0;
      moved ||= height !== this.offset(index + 1) - this.offset(index);
      this.#heights.set(id, height);
    }
    if (moved) this.#layOut();
    if (Math.abs(element.scrollTop - this.#top()) >= 1) element.scrollTop = this.#top();
    this.#seenTop = element.scrollTop;
    if (this.stickToEnd) this.#anchorAt(this.#top());
  }

  #layOut(): void {
    const offsets = new Float64Array(this.#items.length + 1);
    let end = 0;
    this.#items.forEach((item, index) => {
      end += this.#heights.get(item.id) ?? this.options.estimate(item);
      offsets[index + 1] = end;
    });
    this.#offsets = offsets;
  }

  #anchoredTop(): number {
    return this.#anchor ? this.offset(this.indexOf(this.#anchor.id) ?? 0) - this.#anchor.below : 0;
  }

  #top(): number {
    const furthest = this.offset(this.#items.length) - this.#viewport;
    return clamp(this.stickToEnd ? furthest : this.#anchoredTop(), 0, furthest);
  }

  /** Anchors on the first item that starts inside the viewport, so that one half above it grows upwards. */
  #anchorAt(top: number): void {
    let index = this.#indexAt(top);
    const isMostlyPassed = this.offset(index) < top && this.offset(index + 1) < top + this.#viewport / 2;
    if (isMostlyPassed && index + 1 < this.#items.length) index++;
    const item = this.#items[index];
    this.#anchor = item ? { id: item.id, below: this.offset(index) - top } : null;
  }

  #indexAt(y: number): number {
    let [low, high] = [0, this.#items.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.offset(middle) <= y) low = middle;
      else high = middle - 1;
    }
    return low;
  }
}
