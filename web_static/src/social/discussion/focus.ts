import { useComputed } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { showElement } from "../../ui/sight";
import type { Discussion } from "./state";

/** How long the text above a focused element may go on loading and pushing it down. */
const SETTLE_MS = 1500;

function keepInSight(element: Element): void {
  const show = () => element.contains(document.activeElement) && showElement(element);
  const observer = new ResizeObserver(() => requestAnimationFrame(show));
  observer.observe(element.closest("[data-item]") ?? element);
  setTimeout(() => observer.disconnect(), SETTLE_MS);
}

/** A ref for the element that takes the focus when `key` is wanted, even if it is drawn only later. */
export function useWanted<Target extends HTMLElement>({ wanted }: Discussion, key: string) {
  const ref = useRef<Target>(null);
  const isWanted = useComputed(() => wanted.value === key).value;
  useLayoutEffect(() => {
    const element = ref.current;
    if (!isWanted || !element) return;
    // After the whole page is drawn, so that a dialog which is closing has given its focus back.
    queueMicrotask(() => {
      wanted.value = null;
      element.focus({ preventScroll: true });
      keepInSight(element.closest("form") ?? element);
    });
  }, [isWanted]);
  return ref;
}

/**
 * Call this before a change that may remove the focused element, and its result after. The focus then goes to
 * `preferred` or else to the nearest surviving container, rather than back to the top of the page.
 */
export function keepFocusNear(element: Element | null): (preferred?: HTMLElement) => void {
  const containers: HTMLElement[] = [];
  for (let above = element?.parentElement; above; above = above.parentElement) {
    if (above.hasAttribute("tabindex")) containers.push(above);
  }
  return (preferred) =>
    // By then the change is drawn.
    setTimeout(() => {
      if (document.activeElement !== document.body) return;
      [preferred, ...containers].find((each) => each?.checkVisibility())?.focus({ preventScroll: true });
    });
}
