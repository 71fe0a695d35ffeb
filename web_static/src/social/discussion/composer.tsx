import { useComputed } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { Failure, useTask } from "../../account/task";
import { ApiError } from "../../lib/api";
import { count, plural } from "../../lib/format";
import { PROMPT_ID } from "../../run/state";
import { IconButton } from "../../ui/icon-button";
import { showElement } from "../../ui/sight";
import { toast } from "../../ui/toast";
import { GlyphButton } from "../glyph";
import { type Draft, draftKey } from "./drafts";
import { keepFocusNear, useWanted } from "./focus";
import { commentAnchor, placeOf, WHOLE } from "./places";
import { Quote } from "./quote";
import type { Discussion } from "./state";
import { WayIn } from "./way-in";

const MOST_CHARS = 10_000;
const WORDS = {
  comment: { label: "Your comment", action: "Comment" },
  reply: { label: "Your reply", action: "Reply" },
  edit: { label: "Edit your comment", action: "Save" },
};

interface Props {
  discussion: Discussion;
  kind: keyof typeof WORDS;
  /** The place, thread or comment that the draft belongs to. */
  of: string;
  /** Resolves to the number of secrets that the server masked. */
  send(draft: Draft): Promise<number>;
}

export function useIsOpen({ drafts }: Discussion, key: string): boolean {
  return useComputed(() => key in drafts.all.value).value;
}

function explain(error: unknown): never {
  const signedOut = error instanceof ApiError && error.status === 401;
  throw signedOut ? new Error("You are no longer signed in. Reload the page; your draft is kept.") : error;
}

/** A comment box. Its text lives in the drafts, as the box itself goes when its step is scrolled away. */
export function Composer({ discussion, kind, of, send }: Props) {
  const { drafts, mayWrite, overlay, surface, artifact } = discussion;
  const key = draftKey[kind](of);
  const draft = drafts.all.value[key];
  const box = useWanted<HTMLTextAreaElement>(discussion, key);
  const task = useTask();
  useLayoutEffect(() => box.current?.setSelectionRange(MOST_CHARS, MOST_CHARS), []);
  if (!draft) return null;

  const { text, anchor } = draft;
  const place = placeOf(anchor);
  const excess = [...text].length - MOST_CHARS;
  const ready = Boolean(text.trim()) && excess <= 0;
  const quotable = discussion.takesQuotes.value && (place !== WHOLE || artifact.value?.type !== "trajectory");
  const close = () => keepFocusNear(box.current)(discussion.close(key));
  const post = async () => {
    if (!ready || !mayWrite.value) return;
    const masked = await send({ anchor, text: text.trim() }).catch(explain);
    if (masked) toast(`${plural(masked, "secret")} masked in your comment`);
    close();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) task.run(post);
    // Escape never throws away what was typed.
    if (event.key === "Escape" && !text.trim()) close();
  };

  return (
    <form class="composer" onSubmit={task.submit(post)}>
      {kind === "comment" && anchor.anchor_ref.quote && (
        <div class="composer-quote">
          <Quote anchor={anchor} surface={surface} />
          {place !== PROMPT_ID && (
            <IconButton
              class="small"
              icon="close"
              label="Remove the quote"
              onClick={() => discussion.comment(place, commentAnchor(place))}
            />
          )}
        </div>
      )}
      <textarea
        ref={box}
        aria-label={WORDS[kind].label}
        placeholder={`${WORDS[kind].label}…`}
        dir="auto"
        value={text}
        onInput={({ currentTarget }) => {
          drafts.put(key, { anchor, text: currentTarget.value, awaitsSignIn: !mayWrite.value });
          showElement(currentTarget.form ?? currentTarget);
        }}
        onKeyDown={onKeyDown}
      />
      {!mayWrite.value && <WayIn to="comment" />}
      <Failure of={excess > 0 ? `This is ${count(excess)} past the limit of 10,000 characters.` : task.error.value} />
      <div class="composer-buttons">
        {mayWrite.value && (
          <button type="submit" class="button primary small" aria-disabled={!ready} title="Ctrl+Enter or ⌘+Enter">
            {WORDS[kind].action}
          </button>
        )}
        <button type="button" class="button quiet small" onClick={close}>
          {text.trim() && kind !== "edit" ? "Discard" : "Cancel"}
        </button>
        {kind === "comment" && quotable && (
          <GlyphButton
            name="quote"
            label="Select text to quote"
            onClick={() => (overlay.value = { kind: "quote", place })}
          />
        )}
      </div>
    </form>
  );
}

/** The box for a new thread at a place, when it is open. */
export function NewThread({ discussion, place }: { discussion: Discussion; place: string }) {
  if (!useIsOpen(discussion, draftKey.comment(place))) return null;
  const send = ({ text, anchor }: Draft) => discussion.annotations.add(text, anchor);
  return <Composer discussion={discussion} kind="comment" of={place} send={send} />;
}
