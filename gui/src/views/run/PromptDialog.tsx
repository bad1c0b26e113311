import { useState } from "preact/hooks";
import { post } from "../../api/client";
import type { Job, Prompt } from "../../api/running";
import { commandJob, jobs, watchJobs } from "../../state/jobs";
import { useStore } from "../../state/store";
import { useTask } from "../../state/task";
import { Modal } from "../common/Modal";

function titleOf({ kind, text }: Prompt): string {
  if (kind === "question")
    return /authenticity|host key/i.test(text) ? "Trust this host?" : "Confirm";
  if (kind === "notice") return "Waiting for you";
  if (/passphrase/i.test(text)) return "Passphrase";
  return /password/i.test(text) ? "Password" : "Log in";
}

function Question({ job, prompt }: { job: Job; prompt: Prompt }) {
  const [secret, setSecret] = useState("");
  const task = useTask();
  const isSecret = prompt.kind === "secret";
  const answer = () =>
    post("job/answer", {
      id: job.id,
      prompt: prompt.id,
      answer: isSecret ? secret : "yes",
    }).finally(watchJobs);
  return (
    <Modal
      title={titleOf(prompt)}
      action={{ secret: "Continue", question: "Yes, connect", notice: undefined }[prompt.kind]}
      isWide={!isSecret}
      task={task}
      onSubmit={() => task.run(answer)}
      // ssh would take a mere refusal for an empty password, try that, and ask again.
      onClose={() => task.run(() => commandJob(job.id, "cancel"))}
    >
      <p class="prompt">{prompt.text.replace(/\s*\(yes\/no.*\)/, "").trim()}</p>
      {isSecret && (
        <input
          type="password"
          aria-label={titleOf(prompt)}
          autocomplete="off"
          data-first
          value={secret}
          onInput={(event) => setSecret(event.currentTarget.value)}
        />
      )}
    </Modal>
  );
}

/** What ssh or sudo asks, for any job. */
export function PromptDialog() {
  const job = useStore(jobs)?.find(({ prompt }) => prompt);
  if (!job?.prompt) return null;
  return <Question key={`${job.id}.${job.prompt.id}`} job={job} prompt={job.prompt} />;
}
