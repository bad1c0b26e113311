import { closeDialog, dialog } from "../../state/dialogs";
import { useStore } from "../../state/store";
import { CompareDialog } from "../compare/CompareDialog";
import { CancelDialog } from "../run/RunControls";
import { OptionsDialog } from "./OptionsDialog";
import { DeleteDialog, ImportDialog, OpenDialog, RenameDialog } from "./ResultDialogs";
import { SearchDialog } from "./SearchDialog";

// Back would otherwise leave a dialog over a page that it is not about.
addEventListener("popstate", closeDialog);

export function Dialogs() {
  const open = useStore(dialog);
  switch (open?.kind) {
    case "search":
      return <SearchDialog focus={open.focus} />;
    case "rename":
      return <RenameDialog result={open.result} />;
    case "delete":
      return <DeleteDialog result={open.result} />;
    case "compare":
      return <CompareDialog start={open.start} />;
    case "import":
      return <ImportDialog />;
    case "open":
      return <OpenDialog />;
    case "options":
      return <OptionsDialog />;
    case "cancel":
      return <CancelDialog />;
    default:
      return null;
  }
}
