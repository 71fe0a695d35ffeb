import "./ui/styles";
import { afterPaint } from "./lib/frames";
import { LoadFailure, lazy } from "./lib/lazy";
import { RunLoader } from "./run/loader";
import { runIdOfPage } from "./run/outline-request";
import { serverSource } from "./run/server-source";
import type { RunState } from "./run/state";
import { mount } from "./ui/mount";
import { NotFound } from "./ui/notice";
import { slots } from "./ui/slots";

const AccountPages = lazy(() => import("./account/pages"));
const SocialPages = lazy(() => import("./social/pages"));
const AccountMenu = lazy(() => import("./account/menu"));

function connect(state: RunState): void {
  if (state.live.value) {
    import("./run/live").then(
      ({ goLive }) => goLive(state),
      () => (state.connection.value = "unloaded"),
    );
  }
  afterPaint(() => {
    slots.accountMenu.value = AccountMenu;
    import("./social/install").then(
      ({ install }) => install(state),
      () => (slots.promptFooter.value = LoadFailure),
    );
  });
}

function route(path: string) {
  const runId = runIdOfPage();
  if (runId) return <RunLoader source={serverSource(runId)} onShown={connect} />;
  slots.accountMenu.value = AccountMenu;
  if (/^\/(settings|signin|review|consent)\/?$/.test(path)) return <AccountPages />;
  if (path === "/" || path.startsWith("/a/")) return <SocialPages />;
  return <NotFound />;
}

mount(route(location.pathname));
