import * as fc from 'fast-check';

const LETTERS = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';
const generateText = (length, alphabet = `${LETTERS}0123456789`) =>
  fc
    .string({ unit: fc.constantFrom(...alphabet.split('')), minLength: length - 2, maxLength: length - 2 })
    .map((text) => `Z7${text}`);
const embedSecret = (secret, toText) => secret.map((value) => ({ secret: value, text: toText(value) }));

/** A made-up credential as it appears in `text`. `secret` is the part that must never be stored. */
export const credential = fc.noShrink(
  fc.noBias(
    fc.oneof(
      embedSecret(generateText(36), (value) => `ghp_${value}`),
      embedSecret(generateText(36), (value) => `npm_${value}`),
      embedSecret(generateText(24), (value) => `xoxb-1234567890-1234567890-${value}`),
      embedSecret(generateText(32), (value) => `sk_live_${value}`),
      embedSecret(generateText(93), (value) => `sk-ant-api03-${value}AA`),
      embedSecret(generateText(35), (value) => `AIza${value}`),
      embedSecret(generateText(16, 'ABCDEFGHJKLMNP234567'), (value) => `AKIA${value}`),
      embedSecret(generateText(40), (value) => `aws_secret_access_key = ${value}`),
      embedSecret(generateText(14), (value) => `postgres://shop:${value}@db.internal/shop`),
      embedSecret(generateText(14), (value) => `redis://:${value}@cache`),
      embedSecret(generateText(14), (value) => `DB_PASSWORD=${value}`),
      embedSecret(generateText(40), (value) => `Authorization: Bearer ${value}`),
    ),
  ),
);

export const GITHUB_TOKEN = `ghp_${'a1'.repeat(18)}`;
