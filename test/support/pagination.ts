/** Every reply of a paged tool, following each cursor to the end. */
export async function fetchAllPages(call, tool, input) {
  const pages = [await call(tool, input)];
  for (let cursor; (cursor = /\ncursor: (.+)$/.exec(pages.at(-1))?.[1]);)
    pages.push(await call(tool, { ...input, cursor }));
  return pages;
}
