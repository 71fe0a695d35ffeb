import { batch, computed, signal } from "@preact/signals";
import { messageOf, sleep } from "../lib/api";
import { PROMPT_ID, type RunState } from "../run/state";
import type { Match, SearchResult } from "../run/types";
import { firstHit } from "./literal";
import type { Direction } from "./moves";

const TYPING_MS = 250;

/** A search over one run, and the reader's place among its matches. */
export class Search {
  /** What is in the box, and the query that `result` answers. */
  readonly typed = signal("");
  readonly sought = signal("");
  readonly result = signal<SearchResult | null>(null);
  readonly error = signal("");
  readonly place = signal(0);
  readonly current = computed(() => this.result.value?.matches[this.place.value]);
  /** Counts the moves, as the reader may ask again for the match that they are at. */
  readonly moves = signal(0);
  #request = new AbortController();

  constructor(private readonly state: RunState) {}

  async type(query: string, waitMs = TYPING_MS): Promise<void> {
    this.#request.abort();
    this.#request = new AbortController();
    const { signal } = this.#request;
    this.typed.value = query;
    this.error.value = "";
    if (!query.trim()) return this.#show("", null);
    try {
      await sleep(waitMs);
      signal.throwIfAborted();
      const { matches, truncated } = await this.state.source.search(query, signal);
      signal.throwIfAborted();
      this.#show(query, { matches: [...this.#inPrompt(query), ...this.#inReadingOrder(matches)], truncated });
    } catch (error) {
      if (!signal.aborted) this.error.value = messageOf(error);
    }
  }

  move(direction: Direction): void {
    const total = this.result.peek()?.matches.length;
    if (this.typed.peek() !== this.sought.peek()) this.type(this.typed.peek(), 0);
    else if (total) this.#goTo((this.place.peek() + direction + total) % total);
  }

  #inPrompt(query: string): Match[] {
    const hit = firstHit(this.state.run.peek().prompt ?? "", query);
    return hit ? [{ span_id: PROMPT_ID, field: "prompt", snippet: hit.snippet }] : [];
  }

  #inReadingOrder(matches: Match[]): Match[] {
    const indexOf = ({ span_id }: Match) => this.state.step(span_id)?.index ?? Number.MAX_SAFE_INTEGER;
    return matches.toSorted((a, b) => indexOf(a) - indexOf(b));
  }

  #show(query: string, result: SearchResult | null): void {
    batch(() => {
      this.sought.value = query;
      this.result.value = result;
      this.state.found.value = new Set(result?.matches.map(({ span_id }) => span_id));
      this.#goTo(0);
    });
  }

  #goTo(place: number): void {
    batch(() => {
      this.place.value = place;
      this.moves.value = this.moves.peek() + 1;
      const match = this.current.peek();
      if (match) this.state.reveal(match.span_id, { focus: false });
    });
  }
}
