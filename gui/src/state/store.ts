import { useLayoutEffect, useReducer } from "preact/hooks";

/** One value that components share. */
export class Store<Value> {
  private readonly listeners = new Set<() => void>();

  constructor(public value: Value) {}

  set(value: Value): void {
    this.value = value;
    for (const listener of this.listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

export function useStore<Value>(store: Store<Value>): Value {
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  useLayoutEffect(() => store.subscribe(() => redraw(0)), [store]);
  return store.value;
}

/** A store that this browser remembers. */
export function preference<Value>(name: string, usual: Value): Store<Value> {
  const key = `sonde.${name}`;
  const store = new Store(usual);
  try {
    store.value = JSON.parse(localStorage.getItem(key) ?? "null") ?? usual;
  } catch {
    localStorage.removeItem(key);
  }
  store.subscribe(() => localStorage.setItem(key, JSON.stringify(store.value)));
  return store;
}
