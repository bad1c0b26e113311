import { withTargetName } from "../../model/format";
import { dialog } from "../../state/dialogs";
import { showPage } from "../../state/pages";
import { results, useProject } from "../../state/project";
import { useStore } from "../../state/store";
import { Icon } from "../common/Icon";
import { dateOf, resultLink } from "./Navigator";

const RECENT_COUNT = 5;

export function Welcome() {
  const { directory } = useProject();
  const recent = [...(useStore(results).reply?.rows ?? [])]
    .reverse()
    .sort((a, b) => Date.parse(b.date ?? "") - Date.parse(a.date ?? "") || 0)
    .slice(0, RECENT_COUNT);
  return (
    <div class="welcome">
      <h1>Find where the time goes</h1>
      <p class="muted">
        Working in <code>{directory}</code>
      </p>
      <div class="cards">
        <button type="button" class="card active" onClick={() => showPage("configure")}>
          <Icon name="resume" />
          <strong>Profile a program</strong>
          <span>Launch or attach, here or on another machine.</span>
        </button>
        <button type="button" class="card" onClick={() => dialog.set({ kind: "import" })}>
          <Icon name="download" />
          <strong>Import a recording</strong>
          <span>An archive or a capture, from a file or over SSH.</span>
        </button>
        <button type="button" class="card" onClick={() => dialog.set({ kind: "open" })}>
          <Icon name="folder" />
          <strong>Open a result</strong>
          <span>Read one where it is, anywhere on this machine.</span>
        </button>
      </div>
      {recent.length > 0 && <h2>Latest results</h2>}
      {recent.map((row) => (
        <a key={row.path} class="recent" href={resultLink(row.path)}>
          <strong class="name">{row.name}</strong>
          <span class="name muted">{withTargetName(row.analysis, row.target)}</span>
          <span class="muted">{dateOf(row)}</span>
        </a>
      ))}
    </div>
  );
}
