import { signal } from "@preact/signals";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { accountLoaded } from "../../account/session";
import { ApiError, api, request } from "../../lib/api";
import { bytes } from "../../lib/format";
import { useLoaded } from "../../lib/use-loaded";
import { Text } from "../../render/text";
import { stepHash } from "../../run/links";
import { Frame } from "../../ui/frame";
import { Icon } from "../../ui/icon";
import { Empty, NotFound, NoticePage } from "../../ui/notice";
import { CommentSection } from "../discussion/section";
import { Discussion } from "../discussion/state";
import { Glyph } from "../glyph";
import { begin, HeaderActions } from "../header";
import { adopt } from "../styles";
import type { Artifact, Content } from "../types";
import { artifactPath, nounOf, When } from "../words";
import styles from "./artifact.css" with { type: "text" };

adopt(styles);

const RASTER_IMAGE = /^image\/(png|jpeg|gif|webp)$/;

interface Opened {
  artifact: Artifact;
  content: Content;
  /** Absent for a binary file. */
  text?: string;
}

/** Null if nothing is at the link. */
async function open(id: string): Promise<Opened | null> {
  try {
    const artifact = await api<Artifact>(artifactPath(id) + location.search);
    const { content } = artifact;
    if (!content) {
      location.replace(`/run/${id}${location.hash}`);
      return new Promise(() => {});
    }
    const text = content.is_binary ? undefined : await (await request(`${artifactPath(id)}/body`)).text();
    await accountLoaded; // until then a member would be treated as signed out
    return { artifact, content, text };
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return null;
    throw error;
  }
}

function Body({ artifact: { id, type, title }, content, text }: Opened) {
  if (RASTER_IMAGE.test(content.media_type) && content.is_binary) {
    return <img src={`${artifactPath(id)}/body`} alt={title ?? "The shared image"} />;
  }
  if (text === undefined) return <Empty title="This file is not text">Download it to open it.</Empty>;
  if (!text.trim()) return <Empty title="There is nothing in it" />;
  const extension = /\.(\w{1,12})$/.exec(title ?? "")?.[1]?.toLowerCase();
  const fileFormat = extension && !/^(log|txt)$/.test(extension) ? extension : "raw";
  return (
    <div data-field="body">
      <Text text={text} format={type === "markdown" ? "prose" : fileFormat} />
    </div>
  );
}

function Facts({ artifact, content }: { artifact: Artifact; content: Content }) {
  const { id, type, provenance, created_at, expires_at, visibility } = artifact;
  return (
    <div class="artifact-facts">
      <Glyph name={type} />
      <p>
        Shared by <bdi>{provenance.actor}</bdi> · <When at={created_at} /> · {bytes(content.size)}
      </p>
      {visibility === "private" && <span class="badge tone-warning">Private</span>}
      {expires_at && (
        <span class="badge">
          Expires <When at={expires_at} />
        </span>
      )}
      <a class="button small" href={`${artifactPath(id)}/body`} download>
        <Icon name="download" />
        Download
      </a>
    </div>
  );
}

function Shown(opened: Opened) {
  const { content, text } = opened;
  const discussion = useMemo(() => {
    const surface = { stored: () => text, isProse: () => true, show() {} };
    return new Discussion(opened.artifact.id, surface, signal(opened.artifact));
  }, []);
  useLayoutEffect(() => begin(discussion), []);
  const artifact = discussion.artifact.value ?? opened.artifact;
  const noun = nounOf(artifact);
  const title = artifact.title || `Untitled ${noun}`;
  const heading = (
    <h1 class="ellipsis" title={title}>
      {title}
    </h1>
  );
  const hint = discussion.takesQuotes.value ? "None yet. Select any text to comment on it." : "None yet.";
  return (
    <Frame title={title} heading={heading} actions={<HeaderActions discussion={discussion} />}>
      <div class="artifact">
        <article class={`artifact-sheet artifact-${artifact.type}`} aria-label={title}>
          <Facts artifact={artifact} content={content} />
          {artifact.produced_by.map(({ run_id, span_id, run_title }) => (
            <a key={run_id + span_id} class="artifact-producer" href={`/run/${run_id}${stepHash(span_id)}`}>
              <Glyph name="trajectory" />
              <span class="ellipsis">
                Produced by <strong>{run_title || "an untitled run"}</strong>
              </span>
              <Icon name="chevron" />
            </a>
          ))}
          <div class="artifact-body">
            <Body {...opened} />
          </div>
        </article>
        <CommentSection discussion={discussion} noun={noun} hint={hint} />
      </div>
    </Frame>
  );
}

export function ArtifactPage() {
  const id = /^\/a\/(\w+)\/?$/.exec(location.pathname)?.[1];
  const { value, error, retry } = useLoaded(async () => (id ? open(id) : null), [id]);
  if (value) return <Shown {...value} />;
  if (value === null) return <NotFound />;
  if (error) {
    return (
      <NoticePage title="This did not load">
        <p role="alert">{error}</p>
        <button type="button" class="button" onClick={retry}>
          Try again
        </button>
      </NoticePage>
    );
  }
  return (
    <Frame title="Loading" heading={<h1 class="muted">Loading…</h1>}>
      {null}
    </Frame>
  );
}
