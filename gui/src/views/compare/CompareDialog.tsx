import { useState } from "preact/hooks";
import { SIDE_TITLES, SIDES, type Side, type Sides, withRunOn } from "../../model/comparison";
import { baseName, plural } from "../../model/format";
import { absolutePath } from "../../model/paths";
import { closeDialog } from "../../state/dialogs";
import { results, useProject } from "../../state/project";
import { openComparison } from "../../state/route";
import { useStore } from "../../state/store";
import { Modal } from "../common/Modal";
import { dateOf } from "../manage/Navigator";
import { BrowseButton } from "../manage/PathBrowser";

export function CompareDialog({ start }: { start: Sides }) {
  const project = useProject();
  const rows = useStore(results).reply?.rows.filter(({ state }) => state !== "collecting") ?? [];
  const rowOf = (path: string) =>
    rows.find((row) => absolutePath(row.path, project) === absolutePath(path, project));
  const spelled = (path: string) => rowOf(path)?.path ?? path;
  const [sides, setSides] = useState({
    baseline: start.baseline.map(spelled),
    candidate: start.candidate.map(spelled),
  });
  const [added, setAdded] = useState([...sides.baseline, ...sides.candidate]);
  const paths = [...new Set([...rows.map((row) => row.path), ...added])];
  const add = (chosen: string) => {
    const path = spelled(chosen);
    const side = SIDES.find((name) => !sides[name].length);
    setAdded([...added, path]);
    if (side) setSides(withRunOn(sides, side, path));
  };
  const tick = (side: Side, path: string) => (
    <td key={side}>
      <label>
        <input
          type="checkbox"
          aria-label={`${SIDE_TITLES[side]}: ${baseName(path)}`}
          checked={sides[side].includes(path)}
          onChange={() => setSides(withRunOn(sides, side, path))}
        />
      </label>
    </td>
  );
  const submit = () => {
    closeDialog();
    openComparison(sides);
  };
  return (
    <Modal
      title="Compare results"
      action="Compare"
      isWide
      isDisabled={SIDES.some((side) => !sides[side].length)}
      onSubmit={submit}
      onClose={closeDialog}
    >
      <p class="muted">
        The baseline is before your change, and the candidate after it. With several runs a side,
        the noise from run to run is measured too.
      </p>
      <div class="entries">
        <table class="grid run-chooser" aria-label="Results">
          <thead>
            <tr>
              <th>Result</th>
              <th>Analysis</th>
              {SIDES.map((side) => (
                <th key={side}>{SIDE_TITLES[side]}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {paths.map((path) => {
              const row = rowOf(path);
              return (
                <tr key={path}>
                  <td title={path}>
                    {baseName(path)}{" "}
                    {row && row.state !== "complete" && (
                      <span class="badge warning">{row.state}</span>
                    )}
                  </td>
                  <td class="muted">
                    {row ? [row.analysis, dateOf(row)].filter(Boolean).join(" · ") : path}
                  </td>
                  {SIDES.map((side) => tick(side, path))}
                </tr>
              );
            })}
          </tbody>
        </table>
        {!paths.length && <p class="placeholder">This directory has no results yet.</p>}
      </div>
      <div class="controls">
        <BrowseButton
          label="Add from elsewhere…"
          title="Choose a result"
          kinds={["result"]}
          onChoose={add}
        />
        <span class="hint">
          {plural(sides.baseline.length, "run")} against {sides.candidate.length}
        </span>
      </div>
    </Modal>
  );
}
