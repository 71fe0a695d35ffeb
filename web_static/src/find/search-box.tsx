import "./find.css";
import { useLayoutEffect } from "preact/hooks";
import { count } from "../lib/format";
import { withoutEscapes } from "../render/escapes";
import { Icon } from "../ui/icon";
import { IconButton } from "../ui/icon-button";
import { literal } from "./literal";
import { markHits } from "./marks";
import type { Search } from "./search";

export function SearchBox({ search }: { search: Search }) {
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key === "Enter" && !event.isComposing) search.move(event.shiftKey ? -1 : 1);
    if (event.key !== "Escape") return;
    search.type("");
    document.querySelector<HTMLElement>(".stream")?.focus();
  }
  return (
    <div class="search" role="search">
      <Icon name="search" />
      <input
        id="search"
        class="input"
        type="search"
        aria-label="Search this run"
        placeholder="Search this run"
        autocomplete="off"
        spellcheck={false}
        maxLength={200}
        value={search.typed.value}
        onInput={(event) => search.type(event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
    </div>
  );
}

function Snippet({ text, query }: { text: string; query: string }) {
  const clean = withoutEscapes(text);
  const hit = literal(query).exec(clean);
  if (!hit) return <code class="ellipsis">{clean}</code>;
  return (
    <code class="ellipsis">
      {clean.slice(Math.max(0, hit.index - (innerWidth > 720 ? 40 : 6)), hit.index)}
      <mark>{hit[0]}</mark>
      {clean.slice(hit.index + hit[0].length)}
    </code>
  );
}

/** The bar that says which match the reader is at. */
export function SearchHit({ search }: { search: Search }) {
  const [query, result, match, error] = [
    search.sought.value,
    search.result.value,
    search.current.value,
    search.error.value,
  ];
  useLayoutEffect(() => {
    const stream = document.querySelector(".stream");
    return query && stream ? markHits(stream, query, match) : undefined;
  }, [query, match, search.moves.value]);

  const total = result ? `${count(result.matches.length)}${result.truncated ? "+" : ""}` : "";
  const outcome = match ? `${count(search.place.value + 1)} of ${total}` : result && "No matches";
  return (
    <div class="search-hit" data-active={Boolean(result || error) || undefined}>
      <span role="status" class={error ? "error" : ""}>
        {error ? `The search failed. ${error}` : outcome}
      </span>
      {match && !error && (
        <>
          <span class="badge">{match.field}</span>
          <Snippet text={match.snippet} query={query} />
          <IconButton class="small" icon="up" label="Previous match" onClick={() => search.move(-1)} />
          <IconButton class="small" icon="down" label="Next match" onClick={() => search.move(1)} />
        </>
      )}
    </div>
  );
}
