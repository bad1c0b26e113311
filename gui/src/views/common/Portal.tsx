import { type ComponentChildren, render } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";

/** Shows its children at the end of the body, as a form may not be inside another. No context passes. */
export function Portal({ children }: { children: ComponentChildren }) {
  const holder = useMemo(() => document.body.appendChild(document.createElement("div")), []);
  useLayoutEffect(() => render(children, holder));
  useLayoutEffect(
    () => () => {
      render(null, holder);
      holder.remove();
    },
    [holder],
  );
  return null;
}
