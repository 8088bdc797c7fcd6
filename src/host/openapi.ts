import { z } from 'zod';
import { VERSION } from '../common/version.ts';
import { operations } from '../core/concepts.ts';
import type { Operation } from '../core/kernel/operation.ts';
import { ERROR_STATUS } from '../protocol/errors.ts';

const ACCESS_DESCRIPTIONS = {
  anyone: 'Either token.',
  agent: "The agents' token.",
  person: "The person's token.",
};

const errorResponse = {
  description: 'A refusal. The message says what to do.',
  content: { 'application/json': { schema: { $ref: '#/components/schemas/Refusal' } } },
};

function createPathItem({ name, description, access, effect, input }: Operation) {
  const schema: unknown = JSON.parse(
    JSON.stringify(z.toJSONSchema(input), (key, value: unknown) =>
      key === '$schema' || key === 'restOnly' ? undefined : value,
    ),
  );
  const idempotencyKey = {
    name: 'Idempotency-Key',
    in: 'header',
    description: 'Repeating a call with the same key gives the first reply and changes nothing more.',
    schema: { type: 'string', maxLength: 200 },
  };
  return {
    post: {
      operationId: name,
      description: `${description} ${ACCESS_DESCRIPTIONS[access]}`,
      parameters: effect === 'read' ? [] : [idempotencyKey],
      requestBody: { required: true, content: { 'application/json': { schema } } },
      responses: {
        200: {
          description: 'The result as JSON or, with `Accept: text/plain`, as an agent reads it.',
          content: { 'application/json': {}, 'text/plain': {} },
        },
        default: errorResponse,
      },
    },
  };
}

export function createOpenApiDocument() {
  const feed = {
    get: {
      operationId: 'feed',
      description:
        'The change feed as server-sent events: `change` for each event of the log, `ready` once caught up, `presence` for lanes.',
      parameters: [
        {
          name: 'Last-Event-ID',
          in: 'header',
          description: 'Resume after this event.',
          schema: { type: 'integer' },
        },
      ],
      responses: {
        200: { description: 'An endless stream.', content: { 'text/event-stream': {} } },
        default: errorResponse,
      },
    },
  };
  const error = {
    type: 'object',
    required: ['code', 'message'],
    properties: {
      code: { enum: Object.keys(ERROR_STATUS) },
      message: { type: 'string' },
      id: { type: 'string' },
    },
  };
  return {
    openapi: '3.1.0',
    info: { title: 'Handoff Desk', version: VERSION },
    security: [{ token: [] }],
    paths: {
      ...Object.fromEntries(
        operations.map((operation) => [`/api/${operation.name}`, createPathItem(operation)]),
      ),
      '/api/feed': feed,
    },
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: { Refusal: { type: 'object', required: ['error'], properties: { error } } },
    },
  };
}
