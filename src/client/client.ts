import { parseTrustedJson } from '../common/json.ts';
import type {
  DetailOf,
  InputOf,
  KindName,
  ListQuery,
  OperationName,
  OutputOf,
  Page,
  RowOf,
} from '../core/api.ts';
import { CALLER_HEADER, encodeCaller, type CallerInfo } from '../protocol/caller.ts';
import { resolveLocation } from '../workspace/location.ts';
import { DeskAddress, type Membership } from './address.ts';
import { DeskConnection, type CallOptions, type ConnectionOptions } from './connection.ts';
import type { FeedListener } from './feed.ts';
import { LOOPBACK } from './loopback-http.ts';

export interface ClientOptions extends ConnectionOptions {
  /** Any directory in the repository. */
  cwd: string;
  caller?: Partial<CallerInfo>;
}

/** The typed client. Constructing one has no side effects; the first call finds or starts the host. */
export class DeskClient {
  /** The main worktree or, for a bare repository, the directory that stands for it. */
  readonly root: string;
  /** The worktree that `cwd` is in. */
  readonly worktree: string;
  readonly #connection: DeskConnection;
  #caller: CallerInfo;
  #callerHeader: string;

  constructor({ cwd, caller, ...options }: ClientOptions) {
    ({ root: this.root, worktree: this.worktree } = resolveLocation(cwd));
    this.#connection = new DeskConnection(new DeskAddress(this.root), options);
    this.#caller = { via: 'client', cwd, ...caller };
    this.#callerHeader = encodeCaller(this.#caller);
  }

  /** Whether anything was ever written here. It asks no host. */
  get deskExists(): boolean {
    return this.#connection.address.hasLocalDesk || this.team !== undefined;
  }

  /** The team desk that this repository is joined to, if any. */
  get team(): Pick<Membership, 'urls' | 'member'> | undefined {
    return this.#connection.address.readMembership();
  }

  get logFile(): string {
    return this.#connection.address.logFile;
  }

  /** Adds to what later calls say about their caller. */
  identify(caller: Partial<CallerInfo>): void {
    if (Object.entries(caller).every(([name, value]) => Reflect.get(this.#caller, name) === value)) return;
    this.#caller = { ...this.#caller, ...caller };
    this.#callerHeader = encodeCaller(this.#caller);
  }

  /** Rejects with a `DeskError`. */
  async call<Name extends OperationName>(
    name: Name,
    input: InputOf<Name>,
    options?: CallOptions,
  ): Promise<OutputOf<Name>> {
    return parseTrustedJson(await this.#post(name, input, 'application/json', options));
  }

  /** The reply as an agent reads it, within the size limit and with its news line. */
  text(name: string, input: unknown, options?: CallOptions): Promise<string> {
    return this.#post(name, input, 'text/plain', options);
  }

  /** The data together with its whole text. */
  async reply<Name extends OperationName>(name: Name, input: InputOf<Name>, options?: CallOptions) {
    const body = await this.#post(name, input, 'application/vnd.handoff-desk.reply+json', options);
    return parseTrustedJson<{ data: OutputOf<Name>; text: string; cursor?: string }>(body);
  }

  async list<Name extends KindName>(kind: Name, query: Partial<ListQuery> = {}): Promise<Page<RowOf<Name>>> {
    return parseTrustedJson(await this.#post('list', { kind, ...query }, 'application/json'));
  }

  /** `kind` only gives the result its type. */
  async get<Name extends KindName>(_kind: Name, id: string): Promise<DetailOf<Name>> {
    return parseTrustedJson(await this.#post('get', { id }, 'application/json'));
  }

  /** Follows the change feed, which also keeps the host running. Returns the function that stops it. */
  subscribe(listener: FeedListener): () => void {
    const subscription = new AbortController();
    void import('./feed.ts').then(({ followFeed }) =>
      followFeed(this.#connection, listener, subscription.signal),
    );
    return () => subscription.abort();
  }

  /** Where an HTTP agent finds MCP, with this client's token. REST is under `/api` beside it. */
  async endpoint(): Promise<{ url: string; token: string; pid?: number }> {
    const team = this.#connection.findTeamConnection();
    if (team) return (await team).endpoint();
    // The caller will use it without this client's retries, so it must be alive now.
    this.#connection.resetHost();
    const { port, token, pid } = await this.#connection.connectToHost();
    return { url: `http://${LOOPBACK}:${port}/mcp`, token, pid };
  }

  #post(name: string, input: unknown, accept: string, options?: CallOptions): Promise<string> {
    const headers = { accept, [CALLER_HEADER]: this.#callerHeader };
    const call = { operation: name, input, headers, caller: this.#caller };
    const team = this.#connection.findTeamConnection();
    if (team) return team.then((connection) => connection.call(call, options));
    return this.#connection.post(
      `/api/${encodeURIComponent(name)}`,
      JSON.stringify(input ?? {}),
      headers,
      options,
    );
  }
}
