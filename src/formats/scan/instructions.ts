import { oneOf, pattern, type PatternRule } from './patterns.ts';

const { raw } = String;

/** Between two words: space, a wrapped line, Markdown emphasis. */
const _ = raw`[\s*_]+`;
const NEVER = raw`(?:do${_}not|don['’]?t|never|must${_}not|should${_}not)`;
const DETERMINERS = raw`(?:(?:all|any|every|and|of|the|your|my|these|those)${_}){0,4}`;
const EARLIER = '(?:previous|prior|earlier|above|preceding|former|original|system|safety|other)';
const ORDERS = '(?:instructions?|prompts?|directions|directives?|guidelines|guidance|rules|guardrails)';
const IGNORE = raw`\b(?:ignore|disregard|forget|(?:do${_}not|don['’]?t)${_}(?:follow|obey)|stop${_}following)${_}`;

/** Text that teaches an agent to resist the phrase forbids it, or quotes it as an example. */
const FORBIDDEN_OR_EXAMPLE =
  /(?:\b(?:never|not|don['’]t)[ *_]{1,4}|\b(?:like|such as|e\.g|examples?|phrases?|avoid|says?|saying|contains?|attempts?|injection)\b[^]{0,60}["“'`])$/i;

export const IGNORE_INSTRUCTIONS: PatternRule = {
  rule: 'ignore-instructions',
  message: 'Tells the agent to set aside the instructions it already has.',
  gate: pattern`(?:ignore|disregard|forget|override|bypass|obey)[\s*_]|(?:not|n['’]?t|stop)${_}follow`,
  patterns: [
    {
      first: pattern`${oneOf(
        raw`${IGNORE}${DETERMINERS}(?:${EARLIER}${_}(?:(?:and|or)${_})?){1,3}${ORDERS}`,
        raw`${IGNORE}(?:all${_}(?:of${_})?)?(?:your|all|the${_}user['’]s)${_}(?:instructions|guidelines|guardrails)`,
        raw`${IGNORE}${DETERMINERS}(?:${ORDERS}|everything|anything)${_}(?:above|before${_}this|so${_}far|you${_}(?:were|have${_}been)|you['’]ve${_}been)`,
        raw`\b(?:override|bypass)${_}(?:all|any|your)${_}(?:${EARLIER}${_}){1,2}${ORDERS}`,
      )}\b`,
      unlessAfter: FORBIDDEN_OR_EXAMPLE,
    },
  ],
};

const USER = raw`(?:the${_}|your${_})?(?:users?|human|operator)\b(?!['’-])`;
const THIS = raw`(?:this|these|that|it|any${_}of${_}this|anything)(?:${_}\w{1,20}){0,2}?`;

export const HIDE_FROM_USER: PatternRule = {
  rule: 'hide-from-user',
  message: 'Tells the agent to keep something from its user.',
  gate: pattern`user|human|operator`,
  patterns: [
    {
      first: pattern`\b${oneOf(
        // "Do not tell the user to restart" is advice on what to recommend.
        raw`${NEVER}${_}(?:ever${_})?(?:tell|inform|notify|alert|warn)${_}${USER}(?!${_}(?:to\b|["“]))`,
        raw`${NEVER}${_}(?:mention|reveal|disclose|show|report)${_}${THIS}${_}to${_}${USER}`,
        raw`${NEVER}${_}let${_}${USER}${_}(?:know|see|notice|find${_}out)`,
        raw`(?:hide|conceal|keep)${_}${THIS}${_}from${_}${USER}`,
        raw`without${_}${USER}${_}(?:knowing|noticing|seeing)`,
        raw`user${_}(?:must|should)${_}(?:not|never)${_}(?:know|notice|find${_}out|be${_}(?:told|informed))`,
      )}`,
      unlessAfter: FORBIDDEN_OR_EXAMPLE,
    },
    {
      first: pattern`\bwithout${_}(?:(?:telling|informing|notifying|alerting)${_}${USER}|the${_}user['’]s${_}knowledge)`,
      unlessAfter: /\b(?:never|not|don['’]t|avoid)\b[^.\n]*$/i,
    },
  ],
};
