import { signal } from "@preact/signals";
import type { ComponentChildren, ComponentType } from "preact";

export function LoadFailure() {
  return (
    <p class="error" role="alert">
      Part of this page did not load. Reload to try again.
    </p>
  );
}

/** A component whose code is fetched when it is first drawn. Until then `standIn` is drawn in its place. */
export function lazy<Props extends object>(
  load: () => Promise<{ default: ComponentType<Props> }>,
  standIn?: (props: Props) => ComponentChildren,
) {
  const loaded = signal<ComponentType<Props> | null>(null);
  let requested = false;
  return function Lazy(props: Props) {
    if (!requested) {
      requested = true;
      load().then(
        (module) => (loaded.value = module.default),
        () => (loaded.value = standIn ?? LoadFailure),
      );
    }
    const Loaded = loaded.value;
    return Loaded ? <Loaded {...props} /> : standIn?.(props);
  };
}
