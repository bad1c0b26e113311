import type { ComponentChildren } from "preact";
import { sentence } from "../../model/format";
import { type Request, refreshAll } from "../../state/request";

/** What a pane shows in place of its contents. */
export function Placeholder({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="placeholder">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

interface Props<Reply> {
  request: Request<Reply>;
  children(reply: Reply): ComponentChildren;
}

/** The loading and failed looks of a request, around its ready one. */
export function Awaited<Reply>({ request, children }: Props<Reply>) {
  if (request.error) {
    return (
      <Placeholder title="This could not be shown">
        <p role="alert">{sentence(request.error)}</p>
        <button type="button" onClick={refreshAll}>
          Try again
        </button>
      </Placeholder>
    );
  }
  return (
    <>
      {request.isLoading && <div class="loading" role="progressbar" aria-label="Loading" />}
      {request.reply && children(request.reply)}
    </>
  );
}
