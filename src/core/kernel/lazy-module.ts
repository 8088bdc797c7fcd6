/**
 * A package that only a host needs. The bridge imports every concept for its tool list, and must not pay
 * for it. A concept names `load`, so that `get` can be used inside a transaction.
 */
export function createLazyModule<Loaded>(load: () => Promise<Loaded>) {
  let loaded: Loaded | undefined;
  return {
    load: async () => void (loaded ??= await load()),
    get(): Loaded {
      if (loaded === undefined) throw new Error('get() was called before load() had resolved.');
      return loaded;
    },
  };
}
