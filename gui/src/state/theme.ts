import { preference, Store } from "./store";

export type Theme = "light" | "dark";

const system = matchMedia("(prefers-color-scheme: dark)");
const chosen = preference<Theme | "">("theme", "");
export const theme = new Store<Theme>("light");

function apply(): void {
  const value = chosen.value || (system.matches ? "dark" : "light");
  document.documentElement.dataset.theme = value;
  theme.set(value);
}

export function toggleTheme(): void {
  chosen.set(theme.value === "dark" ? "light" : "dark");
}

chosen.subscribe(apply);
system.addEventListener("change", apply);
apply();
