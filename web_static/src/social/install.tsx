import { accountLoaded } from "../account/session";
import { kindOf } from "../run/kinds";
import { PROMPT_ID, type RunState } from "../run/state";
import { slots } from "../ui/slots";
import { type Surface, WHOLE } from "./discussion/places";
import { Discussion } from "./discussion/state";
import { begin, HeaderActions } from "./header";
import { PanelComments } from "./run/panel";
import styles from "./run/run.css" with { type: "text" };
import { addShortcuts } from "./run/shortcuts";
import { commentCounts, Notes, PromptNotes, RowMarker, StepActions } from "./run/steps";
import { adopt } from "./styles";

adopt(styles);

function surfaceOf(state: RunState): Surface {
  return {
    stored(place, field) {
      if (place === PROMPT_ID) return state.run.peek().prompt ?? undefined;
      if (field === "name") return state.step(place)?.span.name;
      const body = state.bodies.of(place).peek();
      if (field === "args") return JSON.stringify(body?.args);
      return (field === "diff" ? body?.diff : body?.output) ?? undefined;
    },
    isProse(place, field) {
      const step = state.step(place);
      return step ? field === "output" && kindOf(step) !== "call" : field === "prompt";
    },
    show(place) {
      if (place === WHOLE) state.panelOpen.value = true;
      else state.reveal(place, { focus: false });
    },
  };
}

/** Adds sharing, comments and reactions to a run's page. */
export async function install(state: RunState): Promise<void> {
  await accountLoaded; // until then a member would be treated as signed out
  const discussion = new Discussion(state.run.peek().id, surfaceOf(state));
  const counts = commentCounts(discussion, state);
  slots.headerActions.value = () => <HeaderActions discussion={discussion} live={state.live.value} />;
  slots.panelSection.value = () => <PanelComments discussion={discussion} />;
  slots.promptFooter.value = () => <PromptNotes discussion={discussion} run={state.run} />;
  slots.eventActions.value = ({ span }) => <StepActions discussion={discussion} span={span} />;
  slots.eventFooter.value = ({ span }) => <Notes discussion={discussion} place={span.span_id} />;
  slots.rowMarker.value = ({ span }) => <RowMarker discussion={discussion} counts={counts} span={span} />;
  discussion.artifact.subscribe((artifact) => {
    if (!artifact) return;
    const [run, { visibility, expires_at }] = [state.run.peek(), artifact];
    if (visibility !== run.visibility || expires_at !== run.expires_at)
      state.run.value = { ...run, visibility, expires_at };
  });
  // A live run must not carry a comment box away from whoever is writing in it.
  discussion.wanted.subscribe((wanted) => {
    if (wanted) state.following.value = false;
  });
  discussion.readArtifact();
  addShortcuts(discussion, state);
  begin(discussion);
}
