import { IconButton } from "../ui/icon-button";
import { Slot, slots } from "../ui/slots";
import { useRun } from "./state";
import type { Run } from "./types";

const CONNECTION = {
  connected: ["Live", "tone-success"],
  reconnecting: ["Reconnecting", "tone-warning"],
  unloaded: ["Reload to follow", "tone-warning"],
  gone: ["No longer shared", "tone-danger"],
};

export const titleOf = (run: Run) => run.title?.trim() || /\S.{0,139}/u.exec(run.prompt ?? "")?.[0] || "Untitled run";

export function Heading() {
  const { run, live, connection } = useRun();
  const [label, tone] = CONNECTION[connection.value];
  return (
    <>
      <h1 class="ellipsis" title={titleOf(run.value)}>
        {titleOf(run.value)}
      </h1>
      {live.value && <span class={`badge live-badge ${tone}`}>{label}</span>}
    </>
  );
}

export function Actions() {
  const { panelOpen } = useRun();
  return (
    <>
      <Slot of={slots.headerActions} />
      <IconButton
        class="panel-toggle"
        icon="panel"
        label={panelOpen.value ? "Hide the run panel" : "Show the run panel"}
        aria-expanded={panelOpen.value}
        onClick={() => (panelOpen.value = !panelOpen.value)}
      />
    </>
  );
}
