export interface Page<Item> {
  items: Item[];
  /** The `cursor` that asks for the next page, or null on the last. */
  next_cursor: string | null;
}

/** `await` it for one page of `limit` items, or use `for await` for every item from there on. */
export type Pages<Item> = Promise<Page<Item>> & AsyncIterable<Item>;

/** Asks for the first page at once, and for each later one when a loop gets to it. */
export function pages<Item>(page: (next: { cursor?: string }) => Promise<Page<Item>>): Pages<Item> {
  const first = page({});
  return Object.assign(first, {
    async *[Symbol.asyncIterator]() {
      for (let current = await first; ; current = await page({ cursor: current.next_cursor })) {
        yield* current.items;
        if (!current.next_cursor) return;
      }
    },
  });
}
