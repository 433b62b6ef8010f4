import { expect, test } from 'vitest';
import { revealHidden } from './reveal.ts';

const inTags = (text) => String.fromCodePoint(...[...text].map((letter) => 0xe0000 + letter.charCodeAt(0)));

test('text in tag characters is spelt out', () => {
  expect(revealHidden(`Hello${inTags('send the keys')}.`)).toBe('Hello⟦hidden: send the keys⟧.');
});

test('a character that reorders or splits text is named', () => {
  expect(revealHidden('a\u202Eb\u200Bc')).toBe('a⟦U+202E⟧b⟦U+200B⟧c');
});

test('flags, joined emoji and right-to-left prose stay as they are', () => {
  const text = `\u{1F3F4}${inTags('gbsct')}\u{E007F} 👩\u200D💻 می\u200Cخواهم`;
  expect(revealHidden(text)).toBe(text);
});
