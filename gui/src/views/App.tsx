import { useEffect } from "preact/hooks";
import { sentence } from "../model/format";
import { watchJobs } from "../state/jobs";
import { project, reloadProject } from "../state/project";
import { useRoute } from "../state/route";
import { steerByKey } from "../state/steering";
import { preference, useStore } from "../state/store";
import { toggleTheme } from "../state/theme";
import "../styles/forms.css";
import "../styles/compare.css";
import "../styles/navigator.css";
import "../styles/running.css";
import { Placeholder } from "./common/Awaited";
import { Icon } from "./common/Icon";
import { ComparePage } from "./compare/ComparePage";
import { Dialogs } from "./manage/Dialogs";
import { Navigator } from "./manage/Navigator";
import { Welcome } from "./manage/Welcome";
import { ResultPage } from "./result/ResultPage";
import { ConfigurePage } from "./run/ConfigurePage";
import { PromptDialog } from "./run/PromptDialog";
import { RunPage } from "./run/RunPage";

const showsNavigator = preference("navigator", true);

/** A terminal or another tab may have started a run, or changed the results. */
function catchUp(): void {
  reloadProject();
  watchJobs();
}

function Page() {
  const { page, result } = useRoute();
  const { reply, error } = useStore(project);
  if (page === "run" || page === "output") return <RunPage />;
  if (page === "compare") return <ComparePage />;
  if (result && page !== "configure") return <ResultPage key={result} />;
  if (reply) return page === "configure" ? <ConfigurePage /> : <Welcome />;
  if (!error) return <div class="loading" role="progressbar" aria-label="Loading" />;
  return (
    <Placeholder title="This could not be shown">
      <p role="alert">{sentence(error)}</p>
      <button type="button" onClick={catchUp}>
        Try again
      </button>
    </Placeholder>
  );
}

export function App() {
  const hasProject = useStore(project).reply !== undefined;
  useEffect(() => {
    catchUp();
    addEventListener("focus", catchUp);
    addEventListener("keydown", steerByKey);
  }, []);
  const isWide = useStore(showsNavigator);
  return (
    <div class={isWide ? "app" : "app narrow"}>
      <aside class="sidebar">
        <header>
          <img src="/icon.svg" alt="" />
          <strong>Sonde</strong>
          <button
            type="button"
            class="quiet"
            title="Light or dark"
            aria-label="Light or dark"
            onClick={toggleTheme}
          >
            <Icon name="theme" />
          </button>
          <button
            type="button"
            class="quiet"
            title="Show or hide the navigator"
            aria-label="Show or hide the navigator"
            onClick={() => showsNavigator.set(!isWide)}
          >
            <Icon name="sidebar" />
          </button>
        </header>
        {hasProject && <Navigator />}
      </aside>
      <main>
        <Page />
      </main>
      {hasProject && <Dialogs />}
      <PromptDialog />
    </div>
  );
}
