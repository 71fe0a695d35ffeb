// Scrolling to something within the page's text, which may still be loading.

/**
 * Sent up from an element before script scrolls to it. A virtual list reads a new scroll offset against the heights it
 * last measured, so it must measure first, or it would take the offset for some other item's.
 */
export const BEFORE_SCROLL = "cairn:beforescroll";

const announceScrollTo = (element: Element) => element.dispatchEvent(new Event(BEFORE_SCROLL, { bubbles: true }));

/** Scrolls no further than it takes to show an element. */
export function showElement(element: Element): void {
  announceScrollTo(element);
  element.scrollIntoView({ block: "nearest" });
}

/** Scrolls each box around a range, out to the page itself, until the range is in sight. */
function showRange(range: Range, parent: Element): void {
  announceScrollTo(parent);
  for (let box: Element | null = parent; box; box = box.parentElement) {
    const frame = box.parentElement ? box.getBoundingClientRect() : new DOMRect(0, 0, innerWidth, innerHeight);
    const { top, bottom } = range.getBoundingClientRect();
    if (top < frame.top || bottom > frame.bottom) box.scrollTop += top - frame.top - frame.height / 3;
  }
}

/** Keeps one passage in sight while it is drawn again or pushed about by late text, until the reader takes over. */
export class Follower {
  static #latest?: Follower;
  readonly #following = new AbortController();
  #shown?: { node: Node; height?: number };

  constructor() {
    Follower.#latest?.stop(); // two would pull against each other
    Follower.#latest = this;
    // Clicking or typing in a box, such as the search's, moves nothing.
    const takeOver = ({ target }: Event) => target instanceof HTMLInputElement || this.stop();
    for (const type of ["wheel", "pointerdown", "keydown", "hashchange"]) {
      addEventListener(type, takeOver, { signal: this.#following.signal, capture: true, passive: true });
    }
  }

  /** Call this with the passage's range whenever the page has changed. */
  show(range: Range): void {
    const node = range.startContainer;
    // A range collapses when its text leaves the document.
    if (this.#following.signal.aborted || range.collapsed || !node.parentElement) return;
    const height = node.parentElement.closest("[data-item]")?.clientHeight;
    if (node !== this.#shown?.node || height !== this.#shown.height) showRange(range, node.parentElement);
    this.#shown = { node, height };
  }

  stop(): void {
    this.#following.abort();
  }
}
