const WORD = /(?<![a-zA-Z\d])(?:[a-z]{1,12}|[A-Z]{1,12})(?![a-zA-Z\d])/g;
const FILLER = /(.)\1{3,}|example|placeholder|redacted|sample|dummy|token|secret|your|here|test|fake/gi;
const SAMPLE_PASSWORD =
  /pass|pwd|secret|example|sample|change|token|your|test|demo|admin|xxx|\*\*\*|^[<[$%{]/i;
const SAMPLE_HOST = /^(?:localhost|127\.|0\.0\.0\.0|\[::1\]|[^.]*$)|(?:^|\.)example\b|\.(?:test|invalid)$/i;

/** Whether a token has enough left to be random once words, repeats and counting are taken out. */
export function looksRandom(token: string): boolean {
  // AWS ends the keys in its documentation this way.
  if (/EXAMPLE(?:KEY)?$/.test(token)) return false;
  const rest = withoutCounting(token.replace(WORD, '').replace(FILLER, '')).replace(/[-_.]/g, '');
  return rest.length >= 12 && new Set(rest).size >= 7;
}

/** Whether the password in a URL could open something: not a stock word, and not for a sample host. */
export function looksLikePassword(password: string, host: string): boolean {
  if (password.length >= 16 && /\d/.test(password) && !SAMPLE_PASSWORD.test(password)) {
    return looksRandom(password);
  }
  const isOneWord = /^(?:[a-z_-]+|[A-Z_-]+)$/.test(password);
  return password.length >= 6 && !isOneWord && !SAMPLE_PASSWORD.test(password) && !SAMPLE_HOST.test(host);
}

/** Drops runs such as `abcd` and `0123`. */
function withoutCounting(text: string): string {
  let kept = '';
  let start = 0;
  for (let index = 1; index <= text.length; index++) {
    if (text.charCodeAt(index) === text.charCodeAt(index - 1) + 1) continue;
    if (index - start < 4) kept += text.slice(start, index);
    start = index;
  }
  return kept;
}
