/** Where each agent looks for skills, in a project and under the home folder alike. */
export const AGENT_FOLDERS = {
  'claude-code': '.claude/skills',
  codex: '.agents/skills',
  cursor: '.agents/skills',
  'gemini-cli': '.agents/skills',
  'github-copilot': '.agents/skills',
  opencode: '.agents/skills',
};

export type Agent = keyof typeof AGENT_FOLDERS;
