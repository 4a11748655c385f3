import type { VNode } from "preact";
import { postJson } from "../api.ts";
import { ConfirmButton } from "./buttons.tsx";

export function PauseButton({ name, isPaused }: { name: string; isPaused: boolean }): VNode {
  const verb = isPaused ? "Resume" : "Pause";
  async function run(): Promise<string> {
    await postJson(`/datasets/${name}/${verb.toLowerCase()}`);
    return `${verb}d ${name}.`;
  }
  return (
    <ConfirmButton
      label={verb}
      verb={verb}
      question={`${verb} ${name}?`}
      variant={isPaused ? "primary" : "plain"}
      run={run}
    >
      <p>
        {isPaused
          ? "Its waiting files are loaded from the next pass on."
          : "Files that are being loaded finish, and the rest wait in the input until it is resumed."}
      </p>
    </ConfirmButton>
  );
}
