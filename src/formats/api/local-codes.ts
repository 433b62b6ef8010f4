/** Errors that arise on the user's machine, in the CLI or the library, and what each means. */
export const LOCAL_CODES = {
  USAGE: 'The command line is wrong.',
  INVALID_SETTING: 'A setting is malformed or out of range.',
  LISTEN_FAILED: 'The server could not listen on its address.',
  REGISTRY_UNREACHABLE: 'The registry did not answer, or broke off its answer.',
  INVALID_RESPONSE: "The answer is not a skill registry's.",
  INVALID_BACKUP: 'The backup is damaged, or of a newer format.',
  REGISTRY_NOT_EMPTY: 'A backup restores only into an empty registry.',
  FILE_SYSTEM_ERROR: 'A local file or folder could not be read or written.',
  ADAPTER_LAUNCH_FAILED: 'The adapter binary did not start or did not answer `Info`.',
  ADAPTER_DIVERGED: 'The adapter binary and its manifest disagree.',
  PLATFORM_UNSUPPORTED: 'The adapter has no binary for this machine.',
} as const;
