import { batch, computed, effect, type Signal, signal } from "@preact/signals";
import { account, mayAnnotate } from "../../account/session";
import { api } from "../../lib/api";
import { plural } from "../../lib/format";
import { toast } from "../../ui/toast";
import type { Anchor, Artifact } from "../types";
import { artifactPath } from "../words";
import { Annotations, type Thread } from "./annotations";
import { Drafts, draftKey } from "./drafts";
import { commentAnchor, placeOf, type Surface } from "./places";

export type Overlay =
  | { kind: "share"; note?: string }
  | { kind: "redact"; text: string }
  | { kind: "quote"; place: string }
  | { kind: "picker"; anchor: Anchor; near: DOMRect };

/** One artifact, what has been said about it, and what the reader is doing about that. */
export class Discussion {
  readonly annotations: Annotations;
  readonly drafts: Drafts;
  readonly mayWrite = computed(() => mayAnnotate(this.id));
  readonly takesQuotes = computed(() => this.artifact.value?.anchors.comments.includes("text_selection"));

  /** The dialog that is open. */
  readonly overlay = signal<Overlay | null>(null);
  /** The draft's key or thread's id that takes the focus as soon as it is drawn. */
  readonly wanted = signal<string | null>(null);
  /** The thread that the reader is on, whose quote stands out from the others. */
  readonly active = signal<string | null>(null);
  readonly #openers = new Map<string, Element | null>();

  constructor(
    readonly id: string,
    readonly surface: Surface,
    readonly artifact: Signal<Artifact | undefined> = signal(),
  ) {
    this.annotations = new Annotations(id);
    this.drafts = new Drafts(id);
  }

  /** Call it once the account has loaded. */
  start(): void {
    this.annotations.follow();
    this.#announceArrivals();
    this.annotations.comments.subscribe((comments) => comments && this.drafts.rescue(comments));
    // Who owns it, and whose comments are whose, change when the reader signs in from another tab.
    let known = account.peek();
    account.subscribe((current) => {
      if (current === known) return;
      known = current;
      this.annotations.refresh();
      this.readArtifact();
    });
    effect(() => void (this.mayWrite.value && this.#resume()));
  }

  /** Leaves `artifact` as it is on failure: the share dialog asks again, and says why. */
  readArtifact(): Promise<unknown> {
    return api<Artifact>(artifactPath(this.id) + location.search).then(
      (found) => (this.artifact.value = found),
      (error) => error,
    );
  }

  /** Opens a comment box, or goes back to it if it is open. */
  open(key: string, anchor: Anchor, text = ""): void {
    if (!this.#openers.has(key)) this.#openers.set(key, document.activeElement);
    batch(() => {
      this.drafts.put(key, { text, ...this.drafts.all.peek()[key], anchor });
      this.wanted.value = key;
    });
  }

  /** Starts a comment at a place, on `quoted` or else on whatever its draft already points at. */
  comment(place: string, quoted?: Anchor): void {
    const key = draftKey.comment(place);
    this.open(key, quoted ?? this.drafts.all.peek()[key]?.anchor ?? commentAnchor(place));
  }

  reply({ id, anchor_type, anchor_ref }: Thread): void {
    this.open(draftKey.reply(id), { anchor_type, anchor_ref });
  }

  /** Drops a draft, and returns what had the focus when its box was opened. */
  close(key: string): HTMLElement | undefined {
    const opener = this.#openers.get(key);
    this.#openers.delete(key);
    this.drafts.drop(key);
    return opener instanceof HTMLElement && opener !== document.body ? opener : undefined;
  }

  /** Brings a thread or a draft into view, with the focus. */
  goTo(key: string, anchor: Anchor): void {
    batch(() => {
      this.surface.show(placeOf(anchor));
      this.wanted.value = key;
    });
  }

  /** Takes someone who has just signed in back to what they were writing. */
  #resume(): void {
    for (const [key, draft] of Object.entries(this.drafts.all.peek())) {
      if (!draft.awaitsSignIn) continue;
      this.drafts.put(key, { ...draft, awaitsSignIn: false });
      queueMicrotask(() => this.goTo(key, draft.anchor));
    }
  }

  #announceArrivals(): void {
    let seen: Set<string> | undefined;
    this.annotations.comments.subscribe((comments) => {
      const fresh = comments?.filter(({ id, mine, agent }) => seen && !seen.has(id) && (agent || !mine)) ?? [];
      seen = comments && new Set(comments.map(({ id }) => id));
      if (fresh.length) toast(plural(fresh.length, "new comment"));
    });
  }
}
