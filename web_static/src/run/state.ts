import { batch, computed, type Signal, signal } from "@preact/signals";
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { Bodies } from "./bodies";
import { hasFailed } from "./kinds";
import { buildTree, flatten, type Step, type Tree, visibleSteps } from "./tree";
import type { FullSpan, Outline, Run, RunSource } from "./types";

type IdSet = Signal<ReadonlySet<string>>;
const idSet = (): IdSet => signal(new Set());

/** Stands for the run's first prompt where a span id is expected. No span has an empty id. */
export const PROMPT_ID = "";

export function toggle(set: IdSet, id: string, on = !set.peek().has(id)): void {
  if (on === set.peek().has(id)) return;
  const next = new Set(set.peek());
  if (on) next.add(id);
  else next.delete(id);
  set.value = next;
}

/** One run, and how the reader is looking at it. */
export class RunState {
  readonly run: Signal<Run>;
  readonly tree: Signal<Tree>;
  readonly bodies: Bodies;
  /** The last position of the log that has been read. */
  cursor: number;

  /** Steps whose children are hidden. */
  readonly folded = idSet();
  /** Steps whose details are open in the stream. */
  readonly expanded = idSet();
  /** The categories to show; empty for all. */
  readonly categories = idSet();
  /** The step that the reader last chose, and the one that the stream has been scrolled to. */
  readonly selected = signal<string | null>(null);
  readonly reading = signal<string | null>(null);
  /** The event that the stream must bring into view next: to its top or, gently, only into sight. */
  readonly jump = signal<{ id: string; focus: boolean; gently: boolean } | null>(null);
  /** The steps that the current search found. */
  readonly found = idSet();
  readonly tab = signal<"activity" | "changes">("activity");
  readonly narrow = matchMedia("(max-width: 1000px)");
  readonly panelOpen = signal(!this.narrow.matches);

  readonly connection = signal<"connected" | "reconnecting" | "unloaded" | "gone">("connected");
  /** Whether the stream keeps to its end as steps arrive. */
  readonly following = signal(false);
  /** Milliseconds since the run began, by the server's clock. It ticks while the run is open. */
  readonly elapsed = signal(0);
  readonly announcement = signal("");

  readonly live = computed(() => this.run.value.status === "open");
  readonly timed = computed(() => this.run.value.timing !== "order_only");
  readonly rows = computed(() => visibleSteps(this.tree.value.steps, this.folded.value, this.categories.value));
  readonly failures = computed(() => this.tree.value.steps.filter(hasFailed));

  constructor(
    { spans, ...run }: Outline,
    readonly source: RunSource,
  ) {
    this.run = signal(run);
    this.tree = signal(buildTree(flatten(spans)));
    this.bodies = new Bodies(source);
    this.cursor = run.cursor;
    this.elapsed.value = run.stats.wall_time_ms ?? 0;
  }

  /** Adds spans, or replaces the pending ones that they complete. */
  add(spans: FullSpan[]): void {
    const all = [...this.tree.peek().byId.values()].map((step) => step.span);
    for (const span of spans) {
      all.push({ has_diff: Boolean(span.diff), ...span });
      this.cursor = Math.max(this.cursor, span.position ?? 0);
    }
    this.tree.value = buildTree(all);
  }

  step(id: string | null): Step | undefined {
    return id === null ? undefined : this.tree.value.byId.get(id);
  }

  /** Brings a step's event into view, opening whatever hides it. */
  reveal(id: string, { focus = true, expand = true } = {}): void {
    const step = this.step(id);
    if (!step && id !== PROMPT_ID) return;
    batch(() => {
      for (let above = step?.parent; above; above = above.parent) toggle(this.folded, above.id, false);
      if (step && !this.rows.value.includes(step)) this.categories.value = new Set();
      if (expand) toggle(this.expanded, id, true);
      if (this.narrow.matches) this.panelOpen.value = false;
      this.tab.value = "activity";
      this.following.value = false;
      this.selected.value = this.reading.value = id;
      this.jump.value = { id, focus, gently: !expand };
    });
  }
}

export const RunContext = createContext<RunState | null>(null);

export const useRun = () => useContext(RunContext) as RunState;
