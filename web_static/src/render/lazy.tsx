// Each renderer shows its text plain until its code has loaded.
import "./render.css";
import { lazy } from "../lib/lazy";
import { withoutEscapes } from "./escapes";

const plain = ({ text }: { text: string }) => <pre class="code stand-in">{withoutEscapes(text)}</pre>;

export const Terminal = lazy(() => import("./terminal"), plain);
export const Code = lazy<{ text: string; language?: string }>(() => import("./code"), plain);
export const Markdown = lazy(
  () => import("./markdown"),
  ({ text }) => <div class="prose prose-plain stand-in">{text}</div>,
);
export const Diff = lazy(() => import("./diff"), plain);
