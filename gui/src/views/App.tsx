import { useRoute } from "../state/route";
import { preference, useStore } from "../state/store";
import { toggleTheme } from "../state/theme";
import { Placeholder } from "./common/Awaited";
import { Icon } from "./common/Icon";
import { ResultPage } from "./result/ResultPage";

const showsNavigator = preference("navigator", true);

export function App() {
  const route = useRoute();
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
      </aside>
      <main>
        {route.result ? (
          <ResultPage key={route.result} />
        ) : (
          <Placeholder title="No result is open" />
        )}
      </main>
    </div>
  );
}
