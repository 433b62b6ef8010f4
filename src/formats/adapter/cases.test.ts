import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { annotationMap } from './annotations.ts';
import { checkManifest, parseManifest } from './parse.ts';

const { cases } = JSON.parse(readFileSync('test/fixtures/adapter-cases.json', 'utf8'));

describe("a manifest gets the verdict that Criteria's validator gave it", () => {
  it.each(cases.filter(({ accepted }) => accepted))('accepts $label', ({ yaml, annotations }) => {
    expect(checkManifest(yaml)).toEqual({ valid: true, errors: [], warnings: [] });
    expect(annotationMap(parseManifest(yaml))).toEqual(annotations);
  });

  it.each(cases.filter(({ accepted }) => !accepted))('refuses $label', ({ yaml, field }) => {
    const { valid, errors } = checkManifest(yaml);
    expect(valid).toBe(false);
    expect(errors[0].field?.split(/[.[]/)[0] ?? null).toBe(field);
  });
});
