/** Who can put it right: another try, the person asking, or whoever runs the board. */
export type Fault = "retryable" | "user" | "system";

const faults = {
  busy: "retryable",
  timeout: "retryable",
  unreachable: "retryable",
  cancelled: "user",
  expired: "user",
  bad_config: "user",
  bad_input: "user",
  too_large: "user",
  wrong_method: "user",
  not_found: "user",
  unauthorized: "user",
  forbidden: "user",
  already_running: "user",
  not_running: "system",
  newer_schema: "system",
  storage: "system",
  model_unavailable: "system",
  internal: "system",
} as const satisfies Record<string, Fault>;

export type ErrorCode = keyof typeof faults;

/** Its message is in plain words, names the cause, and may be shown to the person. */
export class BridleError extends Error {
  override readonly name = "BridleError";
  readonly fault: Fault;

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
    this.fault = faults[code];
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a Node or SQLite error, such as `ENOENT`. */
export function systemCodeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

export function toBridleError(error: unknown): BridleError {
  if (error instanceof BridleError) return error;
  if (/^(SQLITE_(FULL|IOERR|READONLY)|ENOSPC|EROFS)/.test(systemCodeOf(error) ?? "")) {
    return new BridleError("storage", `I cannot write to the disk (${messageOf(error)}).`, { cause: error });
  }
  return new BridleError("internal", messageOf(error), { cause: error });
}
